#include "analysis/tuning/search.h"

#include "analysis/statistics.h"
#include "common/base/common.h"

/* A setting is hopeless if it is worse than another, or slower than the limit, by this many standard errors. */
#define HOPELESS_ERRORS 2.5

/* A setting that is slower than the limit by this many standard errors is not worth pairs. */
#define DOUBTFUL_ERRORS 1.5

/* The search leaves the confirmation time for USUAL_PAIRS, or this share of the budget if that is less. */
#define CONFIRMATIONS_SHARE 0.4

/* The pairs are planned for this share of the saving that the search saw, since the chosen setting was likely lucky.
 * They are to show that saving even if chance takes SPARE_ERRORS from it. */
#define LIKELY_SHARE 0.7
#define SPARE_ERRORS 2.0

enum { FEWEST_PAIRS = 2, FEWEST_WANTED_PAIRS = 4, USUAL_PAIRS = 12, FEWEST_ROUNDS = 2, MOST_BASELINE_FAILURES = 2 };

/* What is known before a decision. */
struct position {
    const struct search_plan *plan;
    const struct trials *trials;
    struct effects effects;
    int rounds; /* that the search has begun */
    int runs_left;
    double seconds_left;
};

/* Student's t for the interval of a mean of so many pairs. It is slow to work out, and is needed at each decision. */
static double critical_for(int pairs)
{
    static double known[MAX_TRIALS];
    if (known[pairs] == 0)
        known[pairs] = student_critical(pairs - 1);
    return known[pairs];
}

int search_usual_runs(int settings)
{
    return (int)max_i64(60, 4 * settings + 2 * USUAL_PAIRS + 1);
}

int search_last_round(const struct trials *trials, int setting)
{
    int round = 0;
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++)
        if (trial->stage == STAGE_SEARCH && trial->setting == setting && trial->outcome == OUTCOME_GOOD)
            round = trial->round;
    return round;
}

/* The settings of a round or pair run in the order of these numbers. */
static uint64_t place_in_order(const struct search_plan *plan, enum stage stage, int round, int setting)
{
    uint64_t bits =
        plan->seed * UINT64_C(0xD1342543DE82EF95) +
        UINT64_C(0x9E3779B97F4A7C15) * (((uint64_t)round * STAGE_COUNT + stage) * MAX_SETTINGS + (uint64_t)setting);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* How long a setting's command takes. One that has not run is taken to be like the baseline. */
static double wall_time_of(const struct trials *trials, int setting)
{
    struct moments own = {0}, baseline = {0};
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++) {
        moments_add(&own, trial->outcome == OUTCOME_GOOD && trial->setting == setting ? trial->wall_s : NAN);
        moments_add(&baseline, trial->outcome == OUTCOME_GOOD && trial->setting == BASELINE ? trial->wall_s : NAN);
    }
    return own.count > 0 ? own.mean : baseline.mean;
}

/* By how many standard errors a setting is within the limit on slowdown. */
static double room_to_slow(const struct position *position, int setting)
{
    const struct effects *effects = &position->effects;
    return (log1p(position->plan->most_slowdown) - effects->settings[setting].of[MEASURE_TIME]) /
           effects_error(effects, MEASURE_TIME, setting, BASELINE);
}

/* Only a setting that is likely to be fast enough may put others out. */
static bool is_hopeless(const struct position *position, int setting)
{
    const struct effects *effects = &position->effects;
    if (room_to_slow(position, setting) < -HOPELESS_ERRORS)
        return true;
    for (int other = 0; other < position->plan->settings; other++)
        if (effects->settings[setting].of[MEASURE_COST] - effects->settings[other].of[MEASURE_COST] >
                HOPELESS_ERRORS * effects_error(effects, MEASURE_COST, setting, other) &&
            (other == BASELINE || (room_to_slow(position, other) > 1 && trials_failures(position->trials, other) == 0)))
            return true;
    return false;
}

/* Finds the next run of a round. Returns how many of its runs are still to be made, and sets how long they will take.
 */
static int plan_round(struct position *position, int round, struct trial *next, double *seconds)
{
    const struct search_plan *plan = position->plan;
    int runs = 0;
    *seconds = 0;
    *next = (struct trial){.stage = STAGE_SEARCH, .round = round};
    effects_estimate(&position->effects, position->trials, round - 1);
    for (int setting = 0; setting < plan->settings; setting++) {
        if (search_last_round(position->trials, setting) != round - 1 ||
            (setting != BASELINE &&
             (trials_failures(position->trials, setting) > 0 || (round > 1 && is_hopeless(position, setting)))))
            continue;
        *seconds += wall_time_of(position->trials, setting);
        if (runs++ == 0 || place_in_order(plan, STAGE_SEARCH, round, setting) <
                               place_in_order(plan, STAGE_SEARCH, round, next->setting))
            next->setting = setting;
    }
    return runs;
}

/* Whether some more runs of the search leave enough for the confirmation. To try each setting once, it may take more.
 */
static bool has_room(const struct position *position, int runs, double seconds, bool is_first_round)
{
    const struct search_plan *plan = position->plan;
    const double pair_s = 2 * wall_time_of(position->trials, BASELINE);
    const double usual_pairs =
        fmin(USUAL_PAIRS, CONFIRMATIONS_SHARE * fmin(plan->most_runs / 2.0, plan->budget_s / pair_s));
    const double pairs = is_first_round ? FEWEST_PAIRS + 1 : fmax(FEWEST_PAIRS + 1, usual_pairs);
    return position->runs_left - runs >= 2 * pairs && position->seconds_left - seconds >= pairs * pair_s;
}

/* False if the search is over. Only the first round may be left unfinished, and never without the baseline. */
static bool plan_search(struct position *position, struct trial *next)
{
    double seconds;
    const int round = (int)max_i64(1, position->rounds);
    if (plan_round(position, round, next, &seconds) > 0) {
        if (round > 1)
            return position->runs_left > 0 && wall_time_of(position->trials, next->setting) <= position->seconds_left;
        if (has_room(position, 1, wall_time_of(position->trials, next->setting), true))
            return true;
        next->setting = BASELINE;
        return position->rounds > 0 && search_last_round(position->trials, BASELINE) == 0 && position->runs_left > 0;
    }
    const int runs = plan_round(position, round + 1, next, &seconds), rivals = runs - 1;
    return rivals > (round < FEWEST_ROUNDS ? 0 : 1) && has_room(position, runs, seconds, false);
}

static bool was_paired(const struct trials *trials, int setting)
{
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++)
        if (trial->stage == STAGE_CONFIRMATION && trial->candidate == setting)
            return true;
    return false;
}

/* The setting with the greatest saving, times the chance that it is fast enough. It must be within the limit by
 * `least_room` standard errors, and not be `left_out`. BASELINE if none is worth a try. */
static int choose_candidate(const struct position *position, double least_room, int left_out)
{
    int best = BASELINE;
    double most = 0;
    for (int setting = BASELINE + 1; setting < position->plan->settings; setting++) {
        const double room = room_to_slow(position, setting), chance = erfc(-room / M_SQRT2) / 2;
        const double promise = -position->effects.settings[setting].of[MEASURE_COST] * chance;
        if (promise > most && room > least_room && setting != left_out &&
            trials_failures(position->trials, setting) == 0 && !was_paired(position->trials, setting)) {
            most = promise;
            best = setting;
        }
    }
    return best;
}

/* The fewest pairs that are likely to settle both the saving and the slowdown, up to `most`. */
static int pairs_needed(const struct position *position, int candidate, int most)
{
    const struct effects *effects = &position->effects;
    const double *effect = effects->settings[candidate].of,
                 room = log1p(position->plan->most_slowdown) - effect[MEASURE_TIME];
    int pairs = FEWEST_WANTED_PAIRS;
    while (pairs < most && ((critical_for(pairs) + SPARE_ERRORS) * effects->noise[MEASURE_COST] * sqrt(2.0 / pairs) >
                                -LIKELY_SHARE * effect[MEASURE_COST] ||
                            2 * SPARE_ERRORS * effects->noise[MEASURE_TIME] * sqrt(2.0 / pairs) > room))
        pairs++;
    return (int)min_i64(pairs, most);
}

/* A candidate that may well be too slow leaves some pairs for a faster setting that clearly saves too. */
static int plan_pairs(const struct position *position, int candidate)
{
    const struct effects *effects = &position->effects;
    const double pair_s = wall_time_of(position->trials, BASELINE) + wall_time_of(position->trials, candidate);
    int most = (int)fmin(floor(position->runs_left / 2.0), position->seconds_left / pair_s);
    const double room = room_to_slow(position, candidate);
    const int fallback = choose_candidate(position, fmax(0, room), candidate);
    if (room < SPARE_ERRORS && fallback != BASELINE && most >= 2 * FEWEST_WANTED_PAIRS &&
        -effects->settings[fallback].of[MEASURE_COST] >
            HOPELESS_ERRORS * effects_error(effects, MEASURE_COST, fallback, BASELINE))
        most -= pairs_needed(position, fallback, most / 2);
    return pairs_needed(position, candidate, most);
}

static const struct trial *last_paired(const struct trials *trials)
{
    for (size_t i = trials->count; i-- > 0;)
        if (trials->list[i].stage == STAGE_CONFIRMATION)
            return &trials->list[i];
    return NULL;
}

static const struct trial *find_in_pair(const struct trials *trials, int candidate, int pair, int setting)
{
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++)
        if (trial->stage == STAGE_CONFIRMATION && trial->outcome == OUTCOME_GOOD && trial->candidate == candidate &&
            trial->round == pair && trial->setting == setting)
            return trial;
    return NULL;
}

/* The mean ratio less 1, and its interval, from the logarithms of the pairs' ratios. */
static void describe_ratios(const struct moments *logarithms, double *change, double *low, double *high)
{
    const double half_width =
        logarithms->count < FEWEST_PAIRS
            ? NAN
            : critical_for((int)logarithms->count) * moments_deviation(logarithms) / sqrt(logarithms->count);
    *change = isnan(half_width) ? NAN : expm1(logarithms->mean);
    *low = expm1(logarithms->mean - half_width);
    *high = expm1(logarithms->mean + half_width);
}

static struct position survey(const struct search_plan *plan, const struct trials *trials)
{
    struct position position = {.plan = plan,
                                .trials = trials,
                                .runs_left = plan->most_runs - (int)trials->count,
                                .seconds_left = plan->budget_s};
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++) {
        position.seconds_left -= trial->wall_s;
        if (trial->stage == STAGE_SEARCH)
            position.rounds = trial->round;
    }
    return position;
}

/* The setting of a pair that runs next. */
static int next_in_pair(const struct search_plan *plan, const struct trials *trials, int candidate, int pair)
{
    const bool baseline_is_first = place_in_order(plan, STAGE_CONFIRMATION, pair, BASELINE) <
                                   place_in_order(plan, STAGE_CONFIRMATION, pair, candidate);
    const int first = baseline_is_first ? BASELINE : candidate, second = baseline_is_first ? candidate : BASELINE;
    return find_in_pair(trials, candidate, pair, first) ? second : first;
}

struct confirmation search_confirmation(const struct search_plan *plan, const struct trials *trials)
{
    const struct trial *last = last_paired(trials), *own, *base;
    struct confirmation result = {.setting = last ? last->candidate : BASELINE};
    struct moments costs = {0}, times = {0};
    while (last && (own = find_in_pair(trials, result.setting, result.pairs + 1, result.setting)) &&
           (base = find_in_pair(trials, result.setting, result.pairs + 1, BASELINE))) {
        moments_add(&costs, log(own->cost / base->cost));
        moments_add(&times, log(own->time_s / base->time_s));
        result.pairs++;
    }
    double change, low, high;
    describe_ratios(&costs, &change, &low, &high);
    result.saving = -change;
    result.saving_low = -high;
    result.saving_high = -low;
    describe_ratios(&times, &result.slowdown, &result.slowdown_low, &result.slowdown_high);
    if (!last)
        return result;

    /* The pairs end early for lack of time or for being too slow, but never for how large the saving looks. */
    const struct position position = survey(plan, trials);
    const bool is_over =
        result.pairs == last->pairs ||
        (result.pairs >= FEWEST_PAIRS &&
         (position.runs_left <= 0 ||
          wall_time_of(trials, next_in_pair(plan, trials, result.setting, result.pairs + 1)) > position.seconds_left));
    if (trials_failures(trials, result.setting) > 0)
        result.verdict = CONFIRMATION_FAILED;
    else if ((is_over ? result.slowdown : result.slowdown_low) > plan->most_slowdown)
        result.verdict = CONFIRMATION_TOO_SLOW;
    else if (is_over)
        result.verdict = result.saving_low > 0 ? CONFIRMED : NOT_CONFIRMED;
    return result;
}

static enum search_state plan_pair(const struct position *position, int candidate, int pair, int pairs,
                                   struct trial *next)
{
    *next = (struct trial){.setting = next_in_pair(position->plan, position->trials, candidate, pair),
                           .stage = STAGE_CONFIRMATION,
                           .round = pair,
                           .candidate = candidate,
                           .pairs = pairs};
    return pairs >= FEWEST_PAIRS && position->runs_left > 0 &&
                   wall_time_of(position->trials, next->setting) <= position->seconds_left
               ? SEARCH_GOES_ON
               : SEARCH_RAN_OUT;
}

static bool has_tried_all(const struct position *position)
{
    for (int setting = 0; setting < position->plan->settings; setting++)
        if (position->effects.settings[setting].runs == 0 && trials_failures(position->trials, setting) == 0)
            return false;
    return true;
}

enum search_state search_next(const struct search_plan *plan, const struct trials *trials, struct trial *next)
{
    struct position position = survey(plan, trials);
    const int failures = trials_failures(trials, BASELINE);
    const bool is_warm = wall_time_of(trials, BASELINE) > 0;
    if (failures > (is_warm ? MOST_BASELINE_FAILURES : 0))
        return SEARCH_BASELINE_FAILED;
    if (!is_warm) {
        *next = (struct trial){.setting = BASELINE, .stage = STAGE_WARM_UP};
        return position.runs_left > 0 && position.seconds_left > 0 ? SEARCH_GOES_ON : SEARCH_RAN_OUT;
    }
    const struct trial *last = last_paired(trials);
    if (!last && plan_search(&position, next))
        return SEARCH_GOES_ON;

    /* Another setting gets its turn only if this one failed or was too slow. To try until one shows a saving would find
     * savings in noise. */
    const struct confirmation confirmation = search_confirmation(plan, trials);
    if (confirmation.verdict == CONFIRMED || confirmation.verdict == NOT_CONFIRMED)
        return confirmation.verdict == CONFIRMED ? SEARCH_FOUND_SAVING : SEARCH_FOUND_NONE;
    if (last && confirmation.verdict == CONFIRMATION_UNDER_WAY)
        return plan_pair(&position, last->candidate, confirmation.pairs + 1, last->pairs, next);
    effects_estimate(&position.effects, trials, position.rounds);
    const int candidate = choose_candidate(&position, -DOUBTFUL_ERRORS, BASELINE);
    if (candidate == BASELINE)
        return has_tried_all(&position) ? SEARCH_FOUND_NONE : SEARCH_RAN_OUT;
    return plan_pair(&position, candidate, 1, plan_pairs(&position, candidate), next);
}

#include "analysis/fit.h"

#include "base/common.h"
#include <stdlib.h>

enum {
    MOST_DELAYS = 1000,
    SCAN_TICKS = 400,  /* enough for a first look */
    CLEAR_DELAYS = 40, /* with more than this in the running after it, all ticks are used */
    FINALISTS = 6,
    REFINEMENTS = 10,
};

/* Log-likelihood this far below the best is out of the running. */
#define HOPELESS 15.0

/* Neighbouring ticks' errors are related, so the likelihood overstates what is known. */
#define TEMPERING 2.0

#define LEAST_JITTER_S 30e-6

/* A tick's place in time: the meter's stamps, moved by offset + drift * time, or else the run's own dates. */
struct timebase {
    bool dated;
    double offset_s, drift;
};

struct search {
    struct regression regression;
    double first_s, step_s;
    size_t delays;
    struct solution scan[MOST_DELAYS];
};

static void keep_known_ticks(struct fit_problem *problem, double earliest_s, double latest_s)
{
    size_t kept = 0, hints[2] = {0};
    for (const struct tick *tick = problem->ticks; tick < problem->ticks + problem->count; tick++) {
        const double start = tick->start_s - latest_s, end = tick->end_s - earliest_s;
        const double known_s =
            presence_seconds(problem->known, end, &hints[1]) - presence_seconds(problem->known, start, &hints[0]);
        if (known_s > end - start - 1e-4 && tick->meter_end_s > tick->meter_start_s && tick->end_s > tick->start_s)
            problem->ticks[kept++] = *tick;
    }
    problem->count = kept;
}

/* Values are never dated too early, so the least lag of date behind stamp is the truest. */
static const struct tick *least_lagging(const struct tick *first, const struct tick *end)
{
    const struct tick *least = first;
    for (const struct tick *tick = first; tick < end; tick++)
        if (tick->end_s - tick->meter_end_s < least->end_s - least->meter_end_s)
            least = tick;
    return least;
}

/* Stamps are the sharpest, unless the meter's clock drifts from ours, steadily or not. */
static size_t list_timebases(const struct fit_problem *problem, struct timebase *timebases)
{
    const struct tick *ticks = problem->ticks, *end = ticks + problem->count, *least = least_lagging(ticks, end);
    const struct tick *early = least_lagging(ticks + problem->count / 8, ticks + problem->count * 3 / 8);
    const struct tick *late = least_lagging(end - 1 - problem->count / 4, end);
    timebases[0] = (struct timebase){false, least->end_s - least->meter_end_s, 0};
    const double change_s = (late->end_s - late->meter_end_s) - (early->end_s - early->meter_end_s);
    if (late->end_s - early->end_s < 10 || fabs(change_s) < 2e-4)
        return 1;
    const double drift = change_s / (late->meter_end_s - early->meter_end_s);
    timebases[1] = (struct timebase){false, late->end_s - late->meter_end_s * (1 + drift), drift};
    timebases[2] = (struct timebase){.dated = true};
    return 3;
}

static void place_ticks(struct regression *regression, const struct timebase *base)
{
    for (size_t i = 0; i < regression->count; i++) {
        const struct tick *tick = &regression->ticks[i];
        regression->rows[i].start_s =
            base->dated ? tick->start_s : tick->meter_start_s * (1 + base->drift) + base->offset_s;
        regression->rows[i].end_s = base->dated ? tick->end_s : tick->meter_end_s * (1 + base->drift) + base->offset_s;
    }
}

/* Returns the greatest likelihood, or NaN. */
static double scan(struct search *search, size_t stride)
{
    double best = -INFINITY;
    for (size_t i = 0; i < search->delays; i++) {
        if (!regression_solve(&search->regression, search->first_s + (double)i * search->step_s, stride,
                              &search->scan[i]))
            return NAN;
        best = fmax(best, search->scan[i].likelihood);
    }
    return best;
}

/* By golden section, within a step of where it starts. */
static struct solution refine(struct search *search, double delay_s)
{
    const double golden = 0.381966;
    struct solution best = {.likelihood = -INFINITY}, trial;
    double low = delay_s - search->step_s, high = delay_s + search->step_s;
    regression_solve(&search->regression, delay_s, 1, &best);
    for (int i = 0; i < REFINEMENTS; i++) {
        const bool upward = high - best.delay_s > best.delay_s - low;
        if (!regression_solve(&search->regression, best.delay_s + golden * ((upward ? high : low) - best.delay_s), 1,
                              &trial))
            break;
        if (trial.likelihood > best.likelihood) {
            *(upward ? &low : &high) = best.delay_s;
            best = trial;
        } else {
            *(upward ? &high : &low) = trial.delay_s;
        }
    }
    return best;
}

static int by_falling_likelihood(const void *a, const void *b)
{
    return compare_falling(((const struct solution *)a)->likelihood, ((const struct solution *)b)->likelihood);
}

/* Turns the scan into the delays that are worth weighing, best first, and returns their number. A loop that repeats
 * has a peak for each period, and a grid can miss the top of the true one. */
static size_t find_candidates(struct search *search, double best, size_t stride)
{
    size_t running = 0, peak_count = 0;
    for (size_t i = 0; i < search->delays; i++)
        running += search->scan[i].likelihood > best - HOPELESS;
    if (running > CLEAR_DELAYS && stride > 1 && isnan(scan(search, stride = 1)))
        return 0;
    struct solution peaks[MOST_DELAYS], *all = search->scan;
    for (size_t i = 0; i < search->delays; i++)
        if ((i == 0 || all[i].likelihood > all[i - 1].likelihood) &&
            (i + 1 == search->delays || all[i].likelihood >= all[i + 1].likelihood))
            peaks[peak_count++] = all[i];
    qsort(peaks, peak_count, sizeof *peaks, by_falling_likelihood);
    size_t count = stride == 1 ? search->delays : 0;
    for (size_t i = 0; i < peak_count && i < FINALISTS; i++) {
        const size_t place =
            stride == 1 ? (size_t)lround((peaks[i].delay_s - search->first_s) / search->step_s) : count++;
        all[place] = refine(search, peaks[i].delay_s);
    }
    qsort(all, count, sizeof *all, by_falling_likelihood);
    while (count > 1 && all[count - 1].likelihood < all[0].likelihood - HOPELESS)
        count--;
    return count;
}

/* Where delays that fit about equally well disagree, the interval takes them all in. */
static void weigh_candidates(struct search *search, size_t count, struct label_energy *energies)
{
    double weights = 0, sums[FIT_LABELS] = {0}, squares[FIT_LABELS] = {0};
    for (const struct solution *candidate = search->scan; candidate < search->scan + count; candidate++) {
        const double weight = exp((candidate->likelihood - search->scan[0].likelihood) / TEMPERING);
        double fitted_j[FIT_LABELS];
        regression_energies(&search->regression, candidate, fitted_j);
        weights += weight;
        /* The errors of the best one allow for its own neighbourhood. */
        const bool elsewhere = fabs(candidate->delay_s - search->scan[0].delay_s) > 2 * search->step_s;
        for (size_t label = 0; elsewhere && label < search->regression.labels; label++) {
            const double difference = fitted_j[label] - energies[label].fitted_j;
            sums[label] += weight * difference;
            squares[label] += weight * difference * difference;
        }
    }
    for (size_t label = 0; label < search->regression.labels; label++) {
        const double shift = sums[label] / weights;
        energies[label].fitted_j += shift;
        energies[label].systematic_j =
            hypot(energies[label].systematic_j, sqrt(fmax(0, squares[label] / weights - shift * shift)));
    }
}

struct tick_facts {
    double mean_w, typical_s, most_w;
    double rounding; /* the variance that whole joules give a tick */
};

static struct tick_facts study_ticks(const struct fit_problem *problem)
{
    double joules = 0, seconds = 0, squares = 0, most_w = 0;
    bool whole = true;
    for (const struct tick *tick = problem->ticks; tick < problem->ticks + problem->count; tick++) {
        const double length = tick->meter_end_s - tick->meter_start_s;
        joules += tick->joules;
        seconds += length;
        squares += length * length;
        whole &= fabs(tick->joules - round(tick->joules)) < 1e-6;
    }
    for (const struct tick *tick = problem->ticks; tick < problem->ticks + problem->count; tick++)
        if (tick->meter_end_s - tick->meter_start_s > squares / seconds / 2)
            most_w = fmax(most_w, tick->joules / (tick->meter_end_s - tick->meter_start_s));
    return (struct tick_facts){joules / seconds, squares / seconds, most_w, whole ? 1.0 / 6 : 0};
}

/* Noise that rounding does not explain may all be from misdated ticks. */
static double jitter_of(const struct fit_problem *problem, const struct tick_facts *facts, const struct solution *best)
{
    const double explained = facts->rounding * (1 + 2 * sqrt(3 / best->freedom));
    const double jitter_s = sqrt(fmax(0, best->noise - explained) / 2) / facts->mean_w;
    return problem->averages ? problem->nominal_tick_s / 2
                             : fmax(LEAST_JITTER_S, fmin(jitter_s, problem->nominal_tick_s / 2));
}

static bool search_delay(struct search *search, const struct fit_problem *problem, const struct tick_facts *facts,
                         struct fit *fit)
{
    struct timebase timebases[3];
    const size_t stride = problem->count / SCAN_TICKS + (problem->count < SCAN_TICKS),
                 count = list_timebases(problem, timebases);
    size_t chosen = 0;
    double best = -INFINITY;
    for (size_t i = count; i-- > 0;) {
        place_ticks(&search->regression, &timebases[i]);
        const double likelihood = scan(search, stride);
        /* Plain stamps, which come last, win unless they are clearly worse. */
        if (likelihood > best - (i == 0 ? HOPELESS / 3 : 0)) {
            best = likelihood;
            chosen = i;
        }
    }
    if (chosen != 0) {
        place_ticks(&search->regression, &timebases[chosen]);
        scan(search, stride);
    }
    const size_t candidates = isfinite(best) ? find_candidates(search, best, stride) : 0;
    if (candidates == 0 || !regression_errors(&search->regression, &search->scan[0], search->step_s / 2,
                                              jitter_of(problem, facts, &search->scan[0]), fit->energies))
        return false;
    weigh_candidates(search, candidates, fit->energies);
    fit->delay_s = search->scan[0].delay_s;
    fit->tick_s = facts->typical_s;
    return true;
}

bool fit_sensor(struct fit_problem *problem, struct fit *fit)
{
    const double earliest_s = -0.3 * problem->nominal_tick_s - 2e-3, latest_s = 2.5 * problem->nominal_tick_s + 5e-3;
    keep_known_ticks(problem, earliest_s, latest_s);
    const struct tick_facts facts = study_ticks(problem);
    struct search *search = facts.mean_w > 0 ? malloc(sizeof *search) : NULL;
    if (!search)
        return false;
    search->regression = (struct regression){problem->labels,
                                             problem->count,
                                             problem->presences,
                                             problem->ticks,
                                             facts.most_w / 2,
                                             fmax(facts.rounding / 4, pow(1e-4 * facts.mean_w * facts.typical_s, 2)),
                                             NULL};
    search->first_s = earliest_s;
    search->step_s =
        fmax((latest_s - earliest_s) / (MOST_DELAYS - 1), fmin(problem->shortest_s, problem->nominal_tick_s / 4) / 5);
    search->delays = (size_t)fmin(MOST_DELAYS, (latest_s - earliest_s) / search->step_s + 1);
    const bool fitted = regression_start(&search->regression) && search_delay(search, problem, &facts, fit);
    regression_end(&search->regression);
    free(search);
    return fitted;
}

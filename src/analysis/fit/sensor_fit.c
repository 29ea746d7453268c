#include "analysis/fit/sensor_fit.h"

#include "analysis/fit/delay_search.h"
#include "common/base/common.h"

#include <stdlib.h>

/* A meter with a tick under this needs no calibration: it is half a tick late, give or take the least error. */
#define FAST_TICK_S 0.0025

/* Dating differs by about this between a calibration and a run. */
#define LEAST_DELAY_ERROR_S 0.001

/* Standard deviations in half an interval. */
#define REACH 2.0

/* The evidence by which another timebase must beat plain stamps, and a blur must beat none. */
#define CLEARLY_BETTER 5.0
#define BETTER_WITH_BLUR 4.0

/* A blur whose evidence is further than this below that of none is ruled out. */
#define BLUR_MARGIN 1.0

#define BLUR_ERROR_SHARE 0.3
#define SHAPE_LUCK_SHARE 0.1

/* A long run's evidence for a delay counts as that of this many ticks, since the model's own flaws then outweigh noise.
 */
#define TRUSTED_TICKS 1500.0

enum { FEWEST_TICKS = 12, MOST_SOLUTIONS = 90, MOST_STEPS_FROM_GIVEN = 12 };

struct fitting {
    const struct sensor_problem *problem;
    struct delay_plan *plan;
    struct regression *regression;
    double given_s, given_error_s;
    struct ridge_sizes sizes; /* at the plan's best timing */
    double misfit, shape_gain;
    struct solution solutions[MOST_SOLUTIONS];
    size_t count, best;
    double weights[MOST_SOLUTIONS];
};

/* Among delays that fit, the evidence only says which makes the shapes simplest, and at which one their steps happen
 * to lie best. So this is generous, and the more so the more the shapes explain. */
static double plausible_margin(const struct fitting *fitting)
{
    return 10 + (double)fitting->problem->ticks->count / 150 + SHAPE_LUCK_SHARE * fitting->shape_gain;
}

/* A doubted delay stays plausible, since now and then a wrong one fits far better by chance. */
static bool is_within(const struct fitting *fitting, size_t solution, double margin)
{
    return fitting->solutions[solution].evidence > fitting->solutions[fitting->best].evidence - margin ||
           (fitting->plan->state == DELAY_DOUBTED && fitting->solutions[solution].timing.delay_s == fitting->given_s);
}

static bool are_alike(struct timing a, struct timing b)
{
    return fabs(a.delay_s - b.delay_s) < 1e-6 && a.blur_s == b.blur_s;
}

/* A reading can't show energy that is yet to be used. */
static bool is_possible(const struct fitting *fitting, struct timing timing)
{
    return timing.blur_s / 2 <= timing.delay_s + fitting->problem->nominal_tick_s / 5;
}

static void solve(struct fitting *fitting, struct timing timing, const struct ridge_sizes *start)
{
    for (size_t i = 0; i < fitting->count; i++)
        if (are_alike(fitting->solutions[i].timing, timing))
            return;
    struct solution *solution = &fitting->solutions[fitting->count];
    if (fitting->count == MOST_SOLUTIONS || !regression_solve(fitting->regression, timing, start, solution))
        return;
    if (fitting->count == 0 || solution->evidence > fitting->solutions[fitting->best].evidence)
        fitting->best = fitting->count;
    fitting->count++;
}

static void solve_at(struct fitting *fitting, double delay_s, const struct ridge_sizes *start)
{
    solve(fitting, (struct timing){delay_s, fitting->plan->best.blur_s}, start);
}

/* It also adds the error of placing the ticks to that of the given delay. */
static void choose_timebase(struct fitting *fitting)
{
    struct ticks *ticks = fitting->problem->ticks;
    struct timebase timebases[MOST_TIMEBASES];
    const size_t count = ticks_list_timebases(ticks, timebases);
    size_t chosen = 0;
    double best = -INFINITY;
    double placing_error_s = INFINITY;
    for (size_t i = 0; i < count; i++) {
        ticks_place(ticks, &timebases[i]);
        if (!timebases[i].is_dated)
            placing_error_s = fmin(placing_error_s, ticks_placing_error(ticks, fitting->problem->nominal_tick_s));
        if (count == 1)
            break;
        const double evidence =
            regression_evidence(fitting->regression, fitting->plan->best, NULL) + (i == 0 ? CLEARLY_BETTER : 0);
        if (evidence > best) {
            best = evidence;
            chosen = i;
        }
    }
    ticks_place(ticks, &timebases[chosen]);
    /* Stamped ticks are placed by their youngest value, which only ever makes them late. Even on a regular meter,
     * the youngest of n values is about two n-ths of a tick old. */
    if (ticks_are_stamped(ticks))
        fitting->given_s += placing_error_s + 2 * fitting->problem->nominal_tick_s / (double)ticks->count;
    fitting->given_error_s = hypot(fitting->given_error_s, placing_error_s);
}

struct blur_trial {
    double blur_s, evidence;
};

static void try_blur(struct fitting *fitting, double blur_s, struct blur_trial *best)
{
    const struct timing timing = {fitting->plan->best.delay_s, blur_s};
    const double evidence =
        is_possible(fitting, timing) ? regression_evidence(fitting->regression, timing, NULL) : -INFINITY;
    if (evidence > best->evidence)
        *best = (struct blur_trial){blur_s, evidence};
}

/* A meter that averages makes every edge a ramp. Shapes can mimic that, and would move energy across each edge. A blur
 * that fits only a little better than none is often chance, so it widens the intervals but leaves the figures. */
static void choose_blur(struct fitting *fitting, struct delay_range range)
{
    struct delay_plan *plan = fitting->plan;
    /* Ticks that are misdated at random are on average blurred, evenly over the root of 12 deviations. */
    const double misdating_blur_s =
        ticks_are_stamped(fitting->problem->ticks) ? 0 : sqrt(12) * regression_misdating(fitting->regression);
    const double without = regression_evidence(fitting->regression, plan->best, NULL);
    struct blur_trial best = {0, without - BLUR_MARGIN};
    for (int halvings = 1; halvings <= 5; halvings++)
        try_blur(fitting, ldexp(1.25 * range.most_s, -halvings), &best);
    for (int round = 1; round <= 3 && best.blur_s > 0; round++) {
        const double blur_s = best.blur_s, factor = pow(2, ldexp(1, -round));
        try_blur(fitting, blur_s * factor, &best);
        try_blur(fitting, blur_s / factor, &best);
    }
    plan->likeliest_blur_s = fmax(best.blur_s, misdating_blur_s);
    plan->best.blur_s = best.evidence > without + BETTER_WITH_BLUR ? best.blur_s : 0;
}

static double variance_of(const struct label_solution *solution)
{
    return solution->noise_variance + solution->prior_variance;
}

/* Widens the intervals by what a blur that is somewhat smaller or larger than the likeliest would change or hide. */
static void allow_for_blur(struct fitting *fitting, struct sensor_fit *fit)
{
    const struct delay_plan *plan = fitting->plan;
    const double blurs_s[] = {plan->best.blur_s, plan->likeliest_blur_s * (1 - BLUR_ERROR_SHARE),
                              plan->likeliest_blur_s * (1 + BLUR_ERROR_SHARE)};
    struct solution solutions[COUNT_OF(blurs_s)];
    for (size_t i = 0; i < COUNT_OF(blurs_s); i++)
        if (plan->likeliest_blur_s == 0 ||
            !regression_solve(fitting->regression, (struct timing){plan->best.delay_s, blurs_s[i]}, &fitting->sizes,
                              &solutions[i]))
            return;
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double less_j = solutions[1].labels[label].joules - solutions[0].labels[label].joules;
        const double more_j = solutions[2].labels[label].joules - solutions[0].labels[label].joules;
        const double hidden_j =
            REACH * sqrt(fmax(0, variance_of(&solutions[2].labels[label]) - variance_of(&solutions[0].labels[label])));
        struct label_energy *energy = &fit->energies[label];
        energy->below_j = hypot(energy->below_j, hypot(hidden_j, fmin(0, fmin(less_j, more_j))));
        energy->above_j = hypot(energy->above_j, hypot(hidden_j, fmax(0, fmax(less_j, more_j))));
    }
}

static bool learn_noise(struct fitting *fitting)
{
    if (!regression_learn_noise(fitting->regression, fitting->plan->best))
        return false;
    fitting->sizes = fitting->regression->ridge.sizes;
    fitting->misfit = regression_misfit(fitting->regression);
    return true;
}

static bool learn_noise_and_blur(struct fitting *fitting, struct delay_range range)
{
    if (!learn_noise(fitting))
        return false;
    choose_blur(fitting, range);
    return fitting->plan->best.blur_s == 0 || learn_noise(fitting);
}

static void normalise(double *weights, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    for (size_t i = 0; i < count; i++)
        weights[i] /= sum;
}

/* The weighted mean of the solutions. */
static struct label_solution mean_of(const struct fitting *fitting, size_t label)
{
    struct label_solution mean = {0};
    for (size_t i = 0; i < fitting->count; i++) {
        const struct label_solution *solution = &fitting->solutions[i].labels[label];
        mean.joules += fitting->weights[i] * solution->joules;
        mean.noise_variance += fitting->weights[i] * solution->noise_variance;
        mean.lag_w += fitting->weights[i] * solution->lag_w;
    }
    return mean;
}

/* Power that trails the labels moves energy one way, so only that side of the interval is widened for it. */
static struct label_energy energy_of(const struct fitting *fitting, size_t label, double below_j, double above_j)
{
    const struct label_solution mean = mean_of(fitting, label);
    const double noise = REACH * REACH * mean.noise_variance, lag_j = mean.lag_w * fitting->plan->lag_s;
    return (struct label_energy){.direct_j = fitting->regression->direct_j[label],
                                 .fitted_j = mean.joules,
                                 .variance = mean.noise_variance,
                                 .below_j = hypot(sqrt(fmax(0, below_j * below_j - noise)), fmin(lag_j, 0)),
                                 .above_j = hypot(sqrt(fmax(0, above_j * above_j - noise)), fmax(lag_j, 0))};
}

/* The interval holds the spread of the solutions under weights of its own. */
static void conclude_from_spread(const struct fitting *fitting, const double *weights, struct sensor_fit *fit)
{
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double joules = mean_of(fitting, label).joules;
        double variance = 0;
        for (size_t i = 0; i < fitting->count; i++) {
            const struct label_solution *solution = &fitting->solutions[i].labels[label];
            variance += weights[i] * (variance_of(solution) + pow(solution->cautious_j - joules, 2));
        }
        fit->energies[label] = energy_of(fitting, label, REACH * sqrt(variance), REACH * sqrt(variance));
    }
}

/* Power that trails the labels fits best at a later delay, which may lie past the last that was solved. */
static double latest_likely_delay(struct fitting *fitting, double mean_s)
{
    const struct solution *best = &fitting->solutions[fitting->best];
    if (fitting->best + 1 < fitting->count)
        return mean_s;
    struct timing timing = best->timing;
    for (double evidence = best->evidence; timing.delay_s < best->timing.delay_s + ASSUMED_LAG_S;) {
        const struct timing later = {timing.delay_s + LEAST_DELAY_ERROR_S, timing.blur_s};
        const double later_evidence = regression_evidence(fitting->regression, later, &fitting->sizes);
        if (later_evidence <= evidence)
            break;
        timing = later;
        evidence = later_evidence;
    }
    return timing.delay_s;
}

/* The run may refine the delay a little, but half of the interval's weight ignores that. */
static bool fit_near_given(struct fitting *fitting, struct sensor_fit *fit)
{
    const double given_s = fitting->given_s, error_s = fitting->given_error_s;
    const double step_s =
        fmax(LEAST_DELAY_ERROR_S / 4, fmin(LEAST_DELAY_ERROR_S, fitting->problem->shapes->shortest_s / 16));
    const int steps = (int)fmin(MOST_STEPS_FROM_GIVEN, round(3 * error_s / step_s));
    for (int step = -steps; step <= steps; step++)
        solve_at(fitting, given_s + 3 * error_s * step / steps, &fitting->sizes);
    if (fitting->count == 0)
        return false;
    const struct solution *best = &fitting->solutions[fitting->best];
    const double trust = fmin(1, TRUSTED_TICKS / (double)fitting->problem->ticks->count);
    double spread[MOST_SOLUTIONS], mean_s = 0, variance = 0;
    for (size_t i = 0; i < fitting->count; i++) {
        const struct solution *solution = &fitting->solutions[i];
        spread[i] = exp(-pow((solution->timing.delay_s - given_s) / error_s, 2) / 2);
        fitting->weights[i] = spread[i] * exp((solution->evidence - best->evidence) * trust);
    }
    normalise(spread, fitting->count);
    normalise(fitting->weights, fitting->count);
    for (size_t i = 0; i < fitting->count; i++) {
        spread[i] = (spread[i] + fitting->weights[i]) / 2;
        mean_s += fitting->weights[i] * fitting->solutions[i].timing.delay_s;
    }
    for (size_t i = 0; i < fitting->count; i++)
        variance += spread[i] * pow(fitting->solutions[i].timing.delay_s - mean_s, 2);
    fitting->plan->best.delay_s = mean_s;
    fitting->plan->spread_s = sqrt(variance);
    fitting->plan->lag_s = fmax(0, latest_likely_delay(fitting, mean_s) - given_s + 1.5 * error_s);
    conclude_from_spread(fitting, spread, fit);
    return true;
}

static bool follow_known_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    static const double sides[] = {0, 0.5, 0.5};
    const struct delay_plan *plan = fitting->plan;
    solve_at(fitting, plan->best.delay_s, &fitting->sizes);
    solve_at(fitting, plan->best.delay_s - plan->spread_s, &fitting->sizes);
    solve_at(fitting, plan->best.delay_s + plan->spread_s, &fitting->sizes);
    if (fitting->count != COUNT_OF(sides))
        return false;
    fitting->weights[0] = 1;
    conclude_from_spread(fitting, sides, fit);
    return true;
}

static void note_in_plan(struct delay_plan *plan, struct timing timing)
{
    for (size_t i = 0; i < plan->count; i++)
        if (are_alike(plan->timings[i], timing))
            return;
    if (plan->count < PLAN_TIMINGS)
        plan->timings[plan->count++] = timing;
}

/* The interval is the union of those of the solutions within a margin of the best. */
static void conclude_from_union(struct fitting *fitting, double margin, struct sensor_fit *fit)
{
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double joules = mean_of(fitting, label).joules;
        double reach_j[2] = {0};
        struct timing furthest[2] = {fitting->plan->best, fitting->plan->best};
        for (size_t i = 0; i < fitting->count; i++) {
            const struct label_solution *solution = &fitting->solutions[i].labels[label];
            const double half_j = REACH * sqrt(variance_of(solution));
            for (int side = 0; side < 2 && is_within(fitting, i, margin); side++) {
                const double this_j = half_j + (side ? 1 : -1) * (solution->cautious_j - joules);
                furthest[side] = this_j > reach_j[side] ? fitting->solutions[i].timing : furthest[side];
                reach_j[side] = fmax(reach_j[side], this_j);
            }
        }
        fit->energies[label] = energy_of(fitting, label, reach_j[0], reach_j[1]);
        note_in_plan(fitting->plan, furthest[0]);
        note_in_plan(fitting->plan, furthest[1]);
    }
}

static void weigh_by_evidence(struct fitting *fitting)
{
    for (size_t i = 0; i < fitting->count; i++)
        fitting->weights[i] = exp(fitting->solutions[i].evidence - fitting->solutions[fitting->best].evidence);
    normalise(fitting->weights, fitting->count);
}

/* Solves a step to each side of the best solutions within a margin, `most` of them at most. */
static void refine(struct fitting *fitting, double step_s, double margin, size_t most, const struct ridge_sizes *start)
{
    const size_t count = fitting->count;
    const double least = fitting->solutions[fitting->best].evidence - margin;
    for (size_t i = 0; i < count; i++) {
        const struct solution *solution = &fitting->solutions[i];
        size_t better = 0;
        for (size_t other = 0; other < count; other++)
            better += fitting->solutions[other].evidence > solution->evidence;
        if (better < most && solution->evidence > least) {
            solve_at(fitting, solution->timing.delay_s - step_s, start);
            solve_at(fitting, solution->timing.delay_s + step_s, start);
        }
    }
}

/* Without a known delay, shapes mimic a blur so well that the search may not have seen it. So some are tried at each
 * delay of the grid that is near a plausible one. */
static void solve_with_blurs(struct fitting *fitting, const struct delay_search *search, double margin)
{
    const size_t count = fitting->count;
    for (int halves = 2; halves <= 3; halves++)
        solve(fitting, (struct timing){fitting->plan->best.delay_s, halves * search->step_s / 2}, &fitting->sizes);
    for (size_t i = 0; i < COARSE_DELAYS; i++) {
        bool is_near = false;
        for (size_t other = 0; other < count; other++)
            is_near |= is_within(fitting, other, margin) &&
                       fabs(fitting->solutions[other].timing.delay_s - search->delays_s[i]) < search->step_s / 2;
        for (int steps = 2; is_near && steps <= 4; steps += 2) {
            const struct timing timing = {search->delays_s[i], steps * search->step_s};
            if (is_possible(fitting, timing))
                solve(fitting, timing, &fitting->sizes);
        }
    }
}

static bool fit_at_any_delay(struct fitting *fitting, const struct delay_search *search, struct sensor_fit *fit)
{
    struct delay_plan *plan = fitting->plan;
    const double margin = plausible_margin(fitting);
    if (plan->state == DELAY_DOUBTED)
        solve_at(fitting, fitting->given_s, NULL);
    for (size_t i = 0; i < search->count; i++)
        solve_at(fitting, search->delays_s[i], NULL);
    if (fitting->count == 0)
        return false;
    refine(fitting, search->step_s / 2, 2 * margin, 8, NULL);
    refine(fitting, search->step_s / 4, margin, 6, NULL);
    refine(fitting, search->step_s / 8, margin / 2, 3, NULL);
    refine(fitting, search->step_s / 16, margin / 2, 1, NULL);
    refine(fitting, search->step_s / 32, margin / 2, 1, NULL);
    plan->best.delay_s = fitting->solutions[fitting->best].timing.delay_s;
    plan->spread_s = search->step_s / 16;
    plan->lag_s = fmax(ASSUMED_LAG_S, plan->best.delay_s - fitting->given_s + REACH * fitting->given_error_s);
    weigh_by_evidence(fitting);
    solve_with_blurs(fitting, search, margin);
    conclude_from_union(fitting, margin, fit);
    return true;
}

static bool follow_unknown_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    struct delay_plan *plan = fitting->plan;
    solve_at(fitting, plan->best.delay_s, &fitting->sizes);
    if (fitting->count == 0)
        return false;
    if (!fitting->problem->follows_plan) {
        refine(fitting, plan->spread_s, INFINITY, 1, &fitting->sizes);
        refine(fitting, plan->spread_s / 2, INFINITY, 1, &fitting->sizes);
    }
    weigh_by_evidence(fitting);
    for (size_t i = 0; i < plan->count; i++)
        solve(fitting, plan->timings[i], &fitting->sizes);
    conclude_from_union(fitting, INFINITY, fit);
    return true;
}

static bool is_far_better(struct fitting *fitting, double delay_s)
{
    struct timing other = fitting->plan->best;
    other.delay_s = delay_s;
    return fabs(delay_s - fitting->given_s) > 3 * fitting->given_error_s &&
           regression_evidence(fitting->regression, other, NULL) >
               fitting->solutions[fitting->best].evidence + 0.75 * plausible_margin(fitting);
}

static bool make_plan(struct fitting *fitting, struct delay_range range, struct sensor_fit *fit)
{
    const struct sensor_problem *problem = fitting->problem;
    struct delay_plan *plan = fitting->plan;
    struct delay_search search;
    if (!delay_search_run(&search, problem->shapes, problem->ticks, range))
        return false;
    fitting->shape_gain = search.shape_gain;
    *plan = (struct delay_plan){.state = DELAY_UNKNOWN};
    if (!isnan(fitting->given_s)) {
        plan->state = isnan(problem->delay_s) ? DELAY_NEGLIGIBLE : DELAY_KNOWN;
        plan->best.delay_s = fitting->given_s;
        choose_timebase(fitting);
        plan->best.delay_s = fitting->given_s;
        if (!learn_noise_and_blur(fitting, range) || !fit_near_given(fitting, fit))
            return false;
        if (!is_far_better(fitting, search.best_s))
            return true;
        plan->state = isnan(problem->delay_s) ? DELAY_UNKNOWN : DELAY_DOUBTED;
        fitting->count = 0;
    }
    plan->best = (struct timing){.delay_s = search.best_s};
    ticks_place(problem->ticks, &search.timebase);
    return learn_noise_and_blur(fitting, range) && fit_at_any_delay(fitting, &search, fit);
}

static bool follow_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    choose_timebase(fitting);
    if (!learn_noise(fitting))
        return false;
    if (fitting->plan->state >= DELAY_UNKNOWN)
        return follow_unknown_plan(fitting, fit);
    return fitting->problem->follows_plan ? follow_known_plan(fitting, fit) : fit_near_given(fitting, fit);
}

bool sensor_fit_run(const struct sensor_problem *problem, struct delay_plan *plan, struct sensor_fit *fit)
{
    const double tick_s = problem->nominal_tick_s;
    const double given_s = isnan(problem->delay_s) && tick_s < FAST_TICK_S ? tick_s / 2 : problem->delay_s;
    const double error_s = fmax(LEAST_DELAY_ERROR_S, problem->delay_error_s);
    const struct delay_range range = {
        fmin(-0.3 * tick_s - 0.003, given_s - 3 * error_s),
        fmax(MOST_DELAY_TICKS * tick_s + 2 * ASSUMED_LAG_S, given_s + 3 * error_s + tick_s)};
    ticks_keep_known(problem->ticks, problem->known, range.least_s, range.most_s);
    struct fitting *fitting =
        problem->ticks->count >= FEWEST_TICKS && problem->ticks->mean_w > 0 ? malloc(sizeof *fitting) : NULL;
    if (!fitting)
        return false;
    *fitting = (struct fitting){.problem = problem,
                                .plan = plan,
                                .regression = regression_create(problem->shapes, problem->ticks),
                                .given_s = given_s,
                                .given_error_s = error_s};
    const bool is_fitted =
        fitting->regression && (plan->is_made ? follow_plan(fitting, fit) : make_plan(fitting, range, fit));
    if (is_fitted)
        allow_for_blur(fitting, fit);
    plan->is_made |= is_fitted;
    fit->misfit = fitting->misfit;
    regression_destroy(fitting->regression);
    free(fitting);
    return is_fitted;
}

#include "analysis/fit/sensor_fit.h"

#include "analysis/fit/fitting.h"

#include <stdlib.h>

/* A meter with a tick under this needs no calibration: its dates already allow for its values' age, so its delay
 * is 0, give or take LEAST_DELAY_ERROR_S. */
#define FAST_TICK_S 0.0025

/* Stamps without drift are kept unless another timebase's log likelihood is higher by this much. */
#define CLEARLY_BETTER 5.0

enum { FEWEST_TICKS = 12 };

/* Places the ticks by the timebase that fits best, and allows for the error of that in the given delay. */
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
        const double log_likelihood =
            regression_log_likelihood(fitting->regression, fitting->plan->best, NULL) + (i == 0 ? CLEARLY_BETTER : 0);
        if (log_likelihood > best) {
            best = log_likelihood;
            chosen = i;
        }
    }
    ticks_place(ticks, &timebases[chosen]);
    fitting->given_error_s = hypot(fitting->given_error_s, placing_error_s);
    fitting->plan->placing_s = 0;
    /* Stamped ticks are placed by their youngest update, which only ever makes them late. Even on a regular meter, the
     * youngest of n updates is about 2 / n ticks old. It may also be quite new, which matters in a short run. */
    if (ticks_are_stamped(ticks)) {
        const double youngest_s = 2 * fitting->problem->nominal_tick_s / (double)ticks->count;
        fitting->plan->placing_s = placing_error_s + youngest_s;
        fitting->given_s += fitting->plan->placing_s;
        fitting->given_error_s = fmax(fitting->given_error_s, youngest_s / 2);
    }
}

static bool learn_noise(struct fitting *fitting)
{
    if (!regression_learn_noise(fitting->regression, fitting->plan->best))
        return false;
    fitting->variances = fitting->regression->ridge.variances;
    fitting->misfit = regression_misfit(fitting->regression);
    return true;
}

static bool learn_noise_and_blur(struct fitting *fitting, struct delay_range range)
{
    if (!learn_noise(fitting))
        return false;
    blur_choose(fitting, range);
    return fitting->plan->best.blur_s == 0 || learn_noise(fitting);
}

/* Whether a delay is far from the given delay, and fits far better than the best solution near the given delay. A blur
 * may have been chosen only because the given delay is wrong, so the other delay is tried without it too. */
static bool is_far_better(struct fitting *fitting, double delay_s)
{
    const double needed = fitting->solutions[fitting->best].log_likelihood + 0.75 * fitting_plausible_margin(fitting);
    const struct timing sharp = {.delay_s = delay_s}, blurred = {delay_s, fitting->plan->best.blur_s};
    return fabs(delay_s - fitting->given_s) > 3 * fitting->given_error_s &&
           (regression_log_likelihood(fitting->regression, sharp, NULL) > needed ||
            (blurred.blur_s > 0 && regression_log_likelihood(fitting->regression, blurred, NULL) > needed));
}

static bool make_plan(struct fitting *fitting, struct delay_range range, struct sensor_fit *fit)
{
    const struct sensor_problem *problem = fitting->problem;
    struct delay_plan *plan = fitting->plan;
    struct delay_search search;
    if (!delay_search_run(&search, problem->shapes, problem->ticks, range))
        return false;
    fitting->shape_log_ratio = search.shape_log_ratio;
    *plan = (struct delay_plan){.state = DELAY_UNKNOWN};
    if (!isnan(fitting->given_s)) {
        plan->state = isnan(problem->delay_s) ? DELAY_NEGLIGIBLE : DELAY_KNOWN;
        plan->best.delay_s = fitting->given_s;
        choose_timebase(fitting);
        plan->best.delay_s = fitting->given_s;
        if (!learn_noise_and_blur(fitting, range) || !known_delay_fit(fitting, fit))
            return false;
        if (problem->is_delay_certain || !is_far_better(fitting, search.best_s))
            return true;
        plan->state = isnan(problem->delay_s) ? DELAY_UNKNOWN : DELAY_DOUBTED;
        fitting->count = 0;
    }
    plan->best = (struct timing){.delay_s = search.best_s};
    ticks_place(problem->ticks, &search.timebase);
    return learn_noise_and_blur(fitting, range) && unknown_delay_fit(fitting, &search, fit);
}

static bool follow_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    choose_timebase(fitting);
    if (!learn_noise(fitting))
        return false;
    if (fitting->plan->state >= DELAY_UNKNOWN)
        return unknown_delay_follow_plan(fitting, fit);
    return fitting->problem->is_plan_refined ? known_delay_follow_plan(fitting, fit) : known_delay_fit(fitting, fit);
}

bool sensor_fit_run(const struct sensor_problem *problem, struct delay_plan *plan, struct sensor_fit *fit)
{
    const double tick_s = problem->nominal_tick_s;
    const double given_s = isnan(problem->delay_s) && tick_s < FAST_TICK_S ? 0 : problem->delay_s;
    const double error_s = fmax(LEAST_DELAY_ERROR_S, problem->delay_error_s);
    const struct delay_range range = {
        fmin(-0.3 * tick_s - 0.003, given_s - 3 * error_s),
        fmax(MOST_DELAY_TICKS * tick_s + 2 * ASSUMED_LAG_S, given_s + 3 * error_s + tick_s)};
    ticks_keep_labelled(problem->ticks, problem->labelled, range.least_s, range.most_s);
    /* A slow meter's readings are of uneven ages anyway, and the fit learns how uneven from all of them. */
    if (tick_s < FAST_TICK_S)
        ticks_drop_stale_readings(problem->ticks);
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
        blur_widen_intervals(fitting, fit);
    plan->is_made |= is_fitted;
    fit->misfit = fitting->misfit;
    regression_destroy(fitting->regression);
    free(fitting);
    return is_fitted;
}

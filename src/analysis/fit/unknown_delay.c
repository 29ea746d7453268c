/* The fit without a trusted delay: its intervals are the union of the intervals at every plausible timing. */
#include "analysis/fit/fitting.h"

static void note_in_plan(struct delay_plan *plan, struct timing timing)
{
    for (size_t i = 0; i < plan->count; i++)
        if (timings_are_alike(plan->timings[i], timing))
            return;
    if (plan->count < PLAN_TIMINGS)
        plan->timings[plan->count++] = timing;
}

/* Sets the energies. Each interval is the union of the intervals of the solutions that are plausible within `margin`.
 * The timings that give its ends go into the plan. */
static void conclude_from_union(struct fitting *fitting, double margin, struct sensor_fit *fit)
{
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double joules = fitting_mean(fitting, label).joules;
        double errors_j[2] = {0};
        struct timing furthest[2] = {fitting->plan->best, fitting->plan->best};
        for (size_t i = 0; i < fitting->count; i++) {
            const struct label_solution *solution = &fitting->solutions[i].labels[label];
            const double half_j = Z_95 * sqrt(solution_variance(solution));
            for (int side = 0; side < 2 && fitting_is_plausible(fitting, i, margin); side++) {
                const double error_j = half_j + (side ? 1 : -1) * (solution->wide_prior_j - joules);
                furthest[side] = error_j > errors_j[side] ? fitting->solutions[i].timing : furthest[side];
                errors_j[side] = fmax(errors_j[side], error_j);
            }
        }
        fit->energies[label] = fitting_energy(fitting, label, errors_j[0], errors_j[1]);
        note_in_plan(fitting->plan, furthest[0]);
        note_in_plan(fitting->plan, furthest[1]);
    }
}

static void weigh_by_likelihood(struct fitting *fitting)
{
    for (size_t i = 0; i < fitting->count; i++)
        fitting->weights[i] =
            exp(fitting->solutions[i].log_likelihood - fitting->solutions[fitting->best].log_likelihood);
    normalise_weights(fitting->weights, fitting->count);
}

/* Solves `spacing_s` to each side of the `most` best solutions, if they are within `margin` of the best. */
static void refine(struct fitting *fitting, double spacing_s, double margin, size_t most,
                   const struct ridge_variances *start)
{
    const size_t count = fitting->count;
    const double least = fitting->solutions[fitting->best].log_likelihood - margin;
    for (size_t i = 0; i < count; i++) {
        const struct solution *solution = &fitting->solutions[i];
        size_t better = 0;
        for (size_t other = 0; other < count; other++)
            better += fitting->solutions[other].log_likelihood > solution->log_likelihood;
        if (better < most && solution->log_likelihood > least) {
            fitting_solve_at(fitting, solution->timing.delay_s - spacing_s, start);
            fitting_solve_at(fitting, solution->timing.delay_s + spacing_s, start);
        }
    }
}

/* Without a known delay, shapes mimic a blur so well that the search may have missed it. So blurs are tried at each
 * delay of the grid that is near a plausible delay. */
static void solve_with_blurs(struct fitting *fitting, const struct delay_search *search, double margin)
{
    const size_t count = fitting->count;
    for (int halves = 2; halves <= 3; halves++)
        fitting_solve(fitting, (struct timing){fitting->plan->best.delay_s, halves * search->spacing_s / 2},
                      &fitting->variances);
    for (size_t i = 0; i < COARSE_DELAYS; i++) {
        bool is_near = false;
        for (size_t other = 0; other < count; other++)
            is_near |= fitting_is_plausible(fitting, other, margin) &&
                       fabs(fitting->solutions[other].timing.delay_s - search->delays_s[i]) < search->spacing_s / 2;
        for (int spacings = 2; is_near && spacings <= 4; spacings += 2) {
            const struct timing timing = {search->delays_s[i], spacings * search->spacing_s};
            if (fitting_is_possible(fitting, timing))
                fitting_solve(fitting, timing, &fitting->variances);
        }
    }
}

bool unknown_delay_fit(struct fitting *fitting, const struct delay_search *search, struct sensor_fit *fit)
{
    struct delay_plan *plan = fitting->plan;
    const double margin = fitting_plausible_margin(fitting);
    if (plan->state == DELAY_DOUBTED)
        fitting_solve_at(fitting, fitting->given_s, NULL);
    for (size_t i = 0; i < search->count; i++)
        fitting_solve_at(fitting, search->delays_s[i], NULL);
    if (fitting->count == 0)
        return false;
    refine(fitting, search->spacing_s / 2, 2 * margin, 8, NULL);
    refine(fitting, search->spacing_s / 4, margin, 6, NULL);
    refine(fitting, search->spacing_s / 8, margin / 2, 3, NULL);
    refine(fitting, search->spacing_s / 16, margin / 2, 1, NULL);
    refine(fitting, search->spacing_s / 32, margin / 2, 1, NULL);
    plan->best.delay_s = fitting->solutions[fitting->best].timing.delay_s;
    plan->spread_s = search->spacing_s / 16;
    plan->lag_s = fmax(ASSUMED_LAG_S, plan->best.delay_s - fitting->given_s + Z_95 * fitting->given_error_s);
    weigh_by_likelihood(fitting);
    solve_with_blurs(fitting, search, margin);
    conclude_from_union(fitting, margin, fit);
    return true;
}

bool unknown_delay_follow_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    struct delay_plan *plan = fitting->plan;
    fitting_solve_at(fitting, plan->best.delay_s, &fitting->variances);
    if (fitting->count == 0)
        return false;
    if (!fitting->problem->is_plan_refined) {
        refine(fitting, plan->spread_s, INFINITY, 1, &fitting->variances);
        refine(fitting, plan->spread_s / 2, INFINITY, 1, &fitting->variances);
    }
    weigh_by_likelihood(fitting);
    for (size_t i = 0; i < plan->count; i++)
        fitting_solve(fitting, plan->timings[i], &fitting->variances);
    conclude_from_union(fitting, INFINITY, fit);
    return true;
}

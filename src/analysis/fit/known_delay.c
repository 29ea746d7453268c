/* The fit near a given delay, whose error is the standard deviation of a normal prior. */
#include "analysis/fit/fitting.h"

#include <string.h>

/* A long run's likelihood counts only as that of this many ticks, since the model's flaws then outweigh the noise. */
#define TRUSTED_TICKS 1500.0

/* The most delays that are solved on each side of the given delay. */
enum { MOST_SIDE_POINTS = 12 };

/* Sets the energies. The intervals hold the spread of the solutions under `weights`, which are not the fitting's. */
static void conclude_from_spread(const struct fitting *fitting, const double *weights, struct sensor_fit *fit)
{
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double joules = fitting_mean(fitting, label).joules;
        double variance = 0;
        for (size_t i = 0; i < fitting->count; i++) {
            const struct label_solution *solution = &fitting->solutions[i].labels[label];
            variance += weights[i] * (solution_variance(solution) + pow(solution->wide_prior_j - joules, 2));
        }
        fit->energies[label] = fitting_energy(fitting, label, Z_95 * sqrt(variance), Z_95 * sqrt(variance));
    }
}

static double mean_delay(const struct fitting *fitting)
{
    double mean_s = 0;
    for (size_t i = 0; i < fitting->count; i++)
        mean_s += fitting->weights[i] * fitting->solutions[i].timing.delay_s;
    return mean_s;
}

/* With a lag, the ticks fit best at a later delay, which may lie past the last that was solved. */
static double latest_likely_delay(struct fitting *fitting)
{
    const struct solution *best = &fitting->solutions[fitting->best];
    if (fitting->best + 1 < fitting->count)
        return mean_delay(fitting);
    struct timing timing = best->timing;
    for (double log_likelihood = best->log_likelihood; timing.delay_s < best->timing.delay_s + ASSUMED_LAG_S;) {
        const struct timing later = {timing.delay_s + LEAST_DELAY_ERROR_S, timing.blur_s};
        const double later_log_likelihood = regression_log_likelihood(fitting->regression, later, &fitting->variances);
        if (later_log_likelihood <= log_likelihood)
            break;
        timing = later;
        log_likelihood = later_log_likelihood;
    }
    return timing.delay_s;
}

/* The energies weigh the delays by their posterior. The intervals weigh them half by that and half by the prior, in
 * case the likelihood misleads. A fast meter's energies go by the prior alone. It is often read at the marks, and its
 * ticks are then the phases themselves: a few late reads make a delay look likely that is not there. */
bool known_delay_fit(struct fitting *fitting, struct sensor_fit *fit)
{
    const double given_s = fitting->given_s, error_s = fitting->given_error_s;
    const double spacing_s =
        fmax(LEAST_DELAY_ERROR_S / 4, fmin(LEAST_DELAY_ERROR_S, fitting->problem->shapes->shortest_s / 16));
    const int side_points = (int)fmin(MOST_SIDE_POINTS, round(3 * error_s / spacing_s));
    for (int point = -side_points; point <= side_points; point++)
        fitting_solve_at(fitting, given_s + 3 * error_s * point / side_points, &fitting->variances);
    if (fitting->count == 0)
        return false;
    const struct solution *best = &fitting->solutions[fitting->best];
    const double trust = fmin(1, TRUSTED_TICKS / (double)fitting->problem->ticks->count);
    double prior[MOST_SOLUTIONS], spread[MOST_SOLUTIONS] = {0}, variance = 0;
    for (size_t i = 0; i < fitting->count; i++) {
        const struct solution *solution = &fitting->solutions[i];
        prior[i] = exp(-pow((solution->timing.delay_s - given_s) / error_s, 2) / 2);
        fitting->weights[i] = prior[i] * exp((solution->log_likelihood - best->log_likelihood) * trust);
    }
    normalise_weights(prior, fitting->count);
    normalise_weights(fitting->weights, fitting->count);
    for (size_t i = 0; i < fitting->count; i++)
        spread[i] = (prior[i] + fitting->weights[i]) / 2;
    fitting->plan->lag_s = fmax(0, latest_likely_delay(fitting) - given_s + 1.5 * error_s);
    if (fitting->plan->state == DELAY_NEGLIGIBLE)
        memcpy(fitting->weights, prior, fitting->count * sizeof *prior);
    const double mean_s = mean_delay(fitting);
    for (size_t i = 0; i < fitting->count; i++)
        variance += spread[i] * pow(fitting->solutions[i].timing.delay_s - mean_s, 2);
    fitting->plan->best.delay_s = mean_s;
    fitting->plan->spread_s = sqrt(variance);
    conclude_from_spread(fitting, spread, fit);
    return true;
}

bool known_delay_follow_plan(struct fitting *fitting, struct sensor_fit *fit)
{
    static const double sides[] = {0, 0.5, 0.5};
    const struct delay_plan *plan = fitting->plan;
    fitting_solve_at(fitting, plan->best.delay_s, &fitting->variances);
    fitting_solve_at(fitting, plan->best.delay_s - plan->spread_s, &fitting->variances);
    fitting_solve_at(fitting, plan->best.delay_s + plan->spread_s, &fitting->variances);
    if (fitting->count != COUNT_OF(sides))
        return false;
    fitting->weights[0] = 1;
    conclude_from_spread(fitting, sides, fit);
    return true;
}

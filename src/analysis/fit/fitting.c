/* The set of solutions that every way of fitting a sensor adds to and draws on. */
#include "analysis/fit/fitting.h"

/* The share of what shapes add to the log likelihood that may come from where their knots happen to lie. */
#define SHAPE_CHANCE_SHARE 0.1

/* Among delays that fit, the likelihood only says which makes the shapes simplest, and at which their knots happen to
 * lie best. So the margin is generous, and grows with what the shapes explain. */
double fitting_plausible_margin(const struct fitting *fitting)
{
    return 10 + (double)fitting->problem->ticks->count / 150 + SHAPE_CHANCE_SHARE * fitting->shape_log_ratio;
}

bool fitting_is_plausible(const struct fitting *fitting, size_t solution, double margin)
{
    return fitting->solutions[solution].log_likelihood > fitting->solutions[fitting->best].log_likelihood - margin ||
           (fitting->plan->state == DELAY_DOUBTED && fitting->solutions[solution].timing.delay_s == fitting->given_s);
}

bool timings_are_alike(struct timing a, struct timing b)
{
    return fabs(a.delay_s - b.delay_s) < 1e-6 && a.blur_s == b.blur_s;
}

bool fitting_is_possible(const struct fitting *fitting, struct timing timing)
{
    return timing.blur_s / 2 <= timing.delay_s + fitting->problem->nominal_tick_s / 5;
}

void fitting_solve(struct fitting *fitting, struct timing timing, const struct ridge_variances *start)
{
    for (size_t i = 0; i < fitting->count; i++)
        if (timings_are_alike(fitting->solutions[i].timing, timing))
            return;
    struct solution *solution = &fitting->solutions[fitting->count];
    if (fitting->count == MOST_SOLUTIONS || !regression_solve(fitting->regression, timing, start, solution))
        return;
    if (fitting->count == 0 || solution->log_likelihood > fitting->solutions[fitting->best].log_likelihood)
        fitting->best = fitting->count;
    fitting->count++;
}

void fitting_solve_at(struct fitting *fitting, double delay_s, const struct ridge_variances *start)
{
    fitting_solve(fitting, (struct timing){delay_s, fitting->plan->best.blur_s}, start);
}

double solution_variance(const struct label_solution *solution)
{
    return solution->noise_variance + solution->prior_variance;
}

void normalise_weights(double *weights, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    for (size_t i = 0; i < count; i++)
        weights[i] /= sum;
}

struct label_solution fitting_mean(const struct fitting *fitting, size_t label)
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

/* A lag moves energy one way, so only that side of the interval is widened for it. */
struct label_energy fitting_energy(const struct fitting *fitting, size_t label, double below_j, double above_j)
{
    const struct label_solution mean = fitting_mean(fitting, label);
    const double noise = Z_95 * Z_95 * mean.noise_variance, lag_j = mean.lag_w * fitting->plan->lag_s;
    return (struct label_energy){.direct_j = fitting->regression->direct_j[label],
                                 .fitted_j = mean.joules,
                                 .variance = mean.noise_variance,
                                 .below_j = hypot(sqrt(fmax(0, below_j * below_j - noise)), fmin(lag_j, 0)),
                                 .above_j = hypot(sqrt(fmax(0, above_j * above_j - noise)), fmax(lag_j, 0))};
}

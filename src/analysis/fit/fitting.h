/* One sensor's fit in progress. Private to sensor_fit.c and the files that are named below. */
#ifndef ANALYSIS_FIT_FITTING_H
#define ANALYSIS_FIT_FITTING_H

#include "analysis/fit/delay_search.h"
#include "analysis/fit/sensor_fit.h"
#include "common/base/common.h"

/* Dating differs by about this between a calibration and a run. */
#define LEAST_DELAY_ERROR_S 0.001

/* Standard deviations in half of a 95% interval. */
#define Z_95 2.0

enum { MOST_SOLUTIONS = 90 };

struct fitting {
    const struct sensor_problem *problem;
    struct delay_plan *plan;
    struct regression *regression;
    double given_s, given_error_s;    /* the delay from outside the run, or NaN, and its standard deviation */
    struct ridge_variances variances; /* at the plan's best timing */
    double misfit;                    /* see regression_misfit */
    double shape_log_ratio;           /* see struct delay_search */
    struct solution solutions[MOST_SOLUTIONS];
    size_t count, best;             /* of the solutions; the best has the highest likelihood */
    double weights[MOST_SOLUTIONS]; /* of each solution in the fitted energies */
};

/* fitting.c */

/* Adds the solution at a timing, unless it is there already, the list is full, or the algebra fails. `start` is as for
 * ridge_solve. fitting_solve_at takes the plan's blur. */
void fitting_solve(struct fitting *fitting, struct timing timing, const struct ridge_variances *start);
void fitting_solve_at(struct fitting *fitting, double delay_s, const struct ridge_variances *start);

/* How far a plausible solution's log likelihood may be below the best. */
double fitting_plausible_margin(const struct fitting *fitting);

/* Whether a solution's log likelihood is within `margin` of the best. A doubted delay is always plausible, since now
 * and then a wrong delay fits far better by chance. */
bool fitting_is_plausible(const struct fitting *fitting, size_t solution, double margin);

/* False if the blur is so wide that a reading would show energy that is yet to be used. */
bool fitting_is_possible(const struct fitting *fitting, struct timing timing);

/* A label's joules, noise_variance and lag_w, averaged over the solutions by their weights. The rest is 0. */
struct label_solution fitting_mean(const struct fitting *fitting, size_t label);

/* A label's result. `below_j` and `above_j` are its 95% errors with the noise, which the result keeps apart. */
struct label_energy fitting_energy(const struct fitting *fitting, size_t label, double below_j, double above_j);

bool timings_are_alike(struct timing a, struct timing b);
double solution_variance(const struct label_solution *solution);

/* Scales the weights to a sum of 1. */
void normalise_weights(double *weights, size_t count);

/* blur.c */

/* Sets the plan's blurs, at its best delay. Call it just after the noise has been learnt. */
void blur_choose(struct fitting *fitting, struct delay_range range);

/* Widens the intervals by what a blur that is somewhat smaller or larger than the likeliest would change or hide. */
void blur_widen_intervals(struct fitting *fitting, struct sensor_fit *fit);

/* known_delay.c and unknown_delay.c
 *
 * Each function fills in the energies of `fit`, and returns false if it can't get the solutions that it needs. The _fit
 * functions also set the plan's delay, spread and lag. The _follow_plan functions solve only the few timings that
 * the plan points to. */

bool known_delay_fit(struct fitting *fitting, struct sensor_fit *fit);
bool known_delay_follow_plan(struct fitting *fitting, struct sensor_fit *fit);
bool unknown_delay_fit(struct fitting *fitting, const struct delay_search *search, struct sensor_fit *fit);
bool unknown_delay_follow_plan(struct fitting *fitting, struct sensor_fit *fit);

#endif

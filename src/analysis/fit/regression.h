/* One sensor's energy in each of its ticks, explained by what the node was doing a delay earlier:
 *
 *     joules = mean power * length + sum over columns of (the column * its power) + noise
 *
 * shapes.h has the columns, noise.h the noise, and ridge.h the way in which the powers are found. A label's energy is
 * its time at each tick's mean power, plus what the model says that it drew above that. */
#ifndef ANALYSIS_FIT_REGRESSION_H
#define ANALYSIS_FIT_REGRESSION_H

#include "analysis/fit/noise.h"
#include "analysis/fit/ridge.h"

/* A reading shows the energy as it was `delay_s` earlier, averaged over `blur_s` around that moment. */
struct timing {
    double delay_s, blur_s;
};

struct solution {
    struct timing timing;
    double evidence; /* comparable between solutions for the same ticks */
    struct label_solution {
        double joules, cautious_j;
        double noise_variance, prior_variance; /* around the cautious figure */
        double lag_w;                          /* joules gained for each second by which the power trails the labels */
    } labels[FIT_LABELS];
};

struct regression {
    const struct shapes *shapes;
    const struct ticks *ticks;
    double direct_j[FIT_LABELS], seconds[FIT_LABELS];
    double residual_variance[FIT_LABELS]; /* from sharing out what the model does not explain */

    struct noise noise;
    struct noise_step *steps;
    double log_determinant;
    double *residuals, (*dated_s)[FIT_LABELS]; /* for each tick */
    label_rows gains;                          /* the part that does not depend on the timing */
    struct ridge ridge;
};

/* The ticks may be placed afresh later, but not changed otherwise. NULL if out of memory. */
struct regression *regression_create(const struct shapes *shapes, const struct ticks *ticks);
void regression_destroy(struct regression *regression);

/* Only the evidence, or -infinity if the algebra fails. `start` is as for ridge_solve. */
double regression_evidence(struct regression *regression, struct timing timing, const struct ridge_sizes *start);

/* False if the algebra fails. */
bool regression_solve(struct regression *regression, struct timing timing, const struct ridge_sizes *start,
                      struct solution *solution);

/* Chooses the noise for later solutions, and leaves the sizes for this timing in `ridge`. False if the algebra fails.
 */
bool regression_learn_noise(struct regression *regression, struct timing timing);

/* Of the last solution: the ticks' own noise as a share of their energy. It is 0 if the labels explain most of how the
 * power changes. */
double regression_misfit(const struct regression *regression);

/* Of the last solution: the standard deviation of the ticks' dates, if wrong dates are what the readings' errors have
 * beyond rounding. */
double regression_misdating(const struct regression *regression);

#endif

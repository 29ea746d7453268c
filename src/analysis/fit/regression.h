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

/* The labels' energies at one timing. */
struct solution {
    struct timing timing;
    double log_likelihood; /* marginal; comparable between solutions for the same ticks */
    struct label_solution {
        double joules, wide_prior_j;           /* under the fitted prior, and under the wide prior of ridge.h */
        double noise_variance, prior_variance; /* around wide_prior_j */
        double lag_w;                          /* joules gained for each second by which the power trails the labels */
    } labels[FIT_LABELS];
};

struct regression {
    const struct shapes *shapes;
    const struct ticks *ticks;
    double direct_j[FIT_LABELS], seconds[FIT_LABELS]; /* in the ticks, each counting by its weight */
    double residual_variance[FIT_LABELS];             /* from sharing the residuals among the labels */

    struct noise noise;
    struct kalman_terms *terms;
    double log_determinant;        /* of the noise's covariance */
    double *residuals;             /* of each tick */
    double (*dated_s)[FIT_LABELS]; /* each label's weighted seconds in each tick, by the tick's dates */

    /* A label's contrast is the weights by which the coefficients give its energy above the ticks' mean powers. This
     * is the term of the contrasts that does not depend on the timing. */
    label_rows contrasts;
    struct ridge ridge;
};

/* Both arguments must outlive the regression. The ticks may be placed afresh later, but not changed otherwise. NULL if
 * out of memory. */
struct regression *regression_create(const struct shapes *shapes, const struct ticks *ticks);
void regression_destroy(struct regression *regression);

/* The log marginal likelihood of a timing, or -infinity if the algebra fails. `start` is as for ridge_solve. */
double regression_log_likelihood(struct regression *regression, struct timing timing,
                                 const struct ridge_variances *start);

/* The same, with the labels' energies too. False if the algebra fails. */
bool regression_solve(struct regression *regression, struct timing timing, const struct ridge_variances *start,
                      struct solution *solution);

/* Chooses the noise for later solutions, and leaves this timing's variances in `ridge`. False if the algebra fails. */
bool regression_learn_noise(struct regression *regression, struct timing timing);

/* For the last timing that was solved: the white noise as a share of a tick's energy, or 0 if the labels explain most
 * of how the power changes. */
double regression_misfit(const struct regression *regression);

/* For the last timing that was solved: the standard deviation of the ticks' dates, supposing that wrong dates cause all
 * of the readings' errors beyond rounding. */
double regression_misdating(const struct regression *regression);

#endif

/* A Bayesian ridge regression. Each group of coefficients has a normal prior, whose variance is chosen to maximise the
 * marginal likelihood (MacKay, "Bayesian interpolation", 1992). Coefficients are powers, in units of the ticks'
 * scale_w. */
#ifndef ANALYSIS_FIT_RIDGE_H
#define ANALYSIS_FIT_RIDGE_H

#include "analysis/fit/shapes.h"

/* A row is the columns, and then the value that they are to explain. */
enum { RIDGE_WIDTH = FIT_COLUMNS + 1, RIDGE_BLOCK = 4 };

/* The prior variance of each group's coefficients, and the variance of a row's error. */
struct ridge_variances {
    double groups[FIT_LABELS * LABEL_GROUPS], noise;
};

struct ridge {
    const struct shapes *shapes;
    size_t rows;
    double block[RIDGE_BLOCK][RIDGE_WIDTH];  /* rows that are not yet in `gram` */
    double gram[RIDGE_WIDTH][RIDGE_WIDTH];   /* the sums of products of the columns; upper triangle */
    double factor[RIDGE_WIDTH][RIDGE_WIDTH]; /* the Cholesky factor of `gram` plus the penalty */

    /* Set by ridge_solve. */
    struct ridge_variances variances;
    double coefficients[FIT_COLUMNS];
    double log_likelihood; /* marginal: with the coefficients integrated out */
    double freedom;        /* the residuals' effective degrees of freedom */
};

/* Starts a problem with no rows. `shapes` must outlive it. */
void ridge_begin(struct ridge *ridge, const struct shapes *shapes);

/* The next row, as zeros, for the caller to fill in. */
double *ridge_next_row(struct ridge *ridge);

/* Call once, after the last row. `least_noise` is a floor for the noise's variance. `start` is NULL, or the variances
 * of a similar problem, which saves iterations. False if the algebra fails, as it always does in a build without
 * LAPACKE. */
bool ridge_solve(struct ridge *ridge, double least_noise, const struct ridge_variances *start);

/* A weighted sum of the coefficients, with the two terms of its posterior variance. */
struct ridge_sum {
    double value;
    double noise_variance, prior_variance; /* from the rows' errors, and from what the rows don't determine */
};

/* After ridge_solve: for each label, the sum of the coefficients times the label's weights, under the wide prior. That
 * prior puts a floor under each group's variance, since the data may merely fail to show a large coefficient. False if
 * the algebra fails. */
bool ridge_sum_with_wide_prior(struct ridge *ridge, label_rows weights, struct ridge_sum *sums);

static inline double dot(const double *a, const double *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif

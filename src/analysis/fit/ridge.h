/* A ridge regression in which the data choose how large each group of coefficients may be (MacKay, "Bayesian
 * interpolation", 1992). Coefficients are powers, as shares of the sensor's usual power. */
#ifndef ANALYSIS_FIT_RIDGE_H
#define ANALYSIS_FIT_RIDGE_H

#include "analysis/fit/shapes.h"

/* A row is the columns, and then the value that they are to explain. */
enum { RIDGE_WIDTH = FIT_COLUMNS + 1, RIDGE_BLOCK = 4 };

/* The variance of each group's coefficients, and of a row's error. */
struct ridge_sizes {
    double groups[FIT_LABELS * LABEL_GROUPS], noise;
};

struct ridge {
    const struct shapes *shapes;
    size_t rows;
    double block[RIDGE_BLOCK][RIDGE_WIDTH]; /* rows that are not yet in `gram` */
    double gram[RIDGE_WIDTH][RIDGE_WIDTH], factor[RIDGE_WIDTH][RIDGE_WIDTH];

    /* Set by ridge_solve. */
    struct ridge_sizes sizes;
    double coefficients[FIT_COLUMNS];
    double evidence; /* the logarithm of the likelihood of the values, over all coefficients */
    double freedom;  /* rows that are left to tell the noise */
};

void ridge_begin(struct ridge *ridge, const struct shapes *shapes);

/* The next row, as zeros, for the caller to fill in. */
double *ridge_next_row(struct ridge *ridge);

/* `start` may be NULL, or the sizes of a similar problem, which saves time. False if the algebra fails, as it always
 * does in a build without LAPACKE. */
bool ridge_solve(struct ridge *ridge, double least_noise, const struct ridge_sizes *start);

struct ridge_sum {
    double value;
    double noise_variance, prior_variance; /* from the rows' errors, and from what the rows can't tell */
};

/* For each label, the sum of the coefficients times its weights. No group is here taken to be smaller than a cautious
 * size, since the data may only fail to show it. */
bool ridge_sum_cautiously(struct ridge *ridge, label_rows weights, struct ridge_sum *sums);

static inline double dot(const double *a, const double *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif

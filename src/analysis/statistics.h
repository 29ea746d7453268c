/* Plain statistics of a few numbers. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include <stddef.h>

/* A running mean and variance. Starts as zeros. */
struct moments {
    double count, mean, squares; /* `squares` is the sum of squared deviations from the mean */
};

/* Ignores NaN. */
void moments_add(struct moments *moments, double value);

/* The mean and the sample standard deviation. NaN if there are too few values. */
double moments_mean(const struct moments *moments);
double moments_deviation(const struct moments *moments);

enum verdict { VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_REAL };

/* Welch's test of whether two means differ, at 95%. A side with one value is taken to have the other side's variance.
 * VERDICT_UNKNOWN if a side is empty, or both have one value. */
enum verdict moments_compare(const struct moments *a, const struct moments *b);

/* Sorts the values, which must not include NaN. NaN if there are none. */
double median_of(double *values, size_t count);

#endif

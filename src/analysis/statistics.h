/* Plain statistics of a few numbers. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include <stddef.h>

/* All zeros is an empty one. */
struct moments {
    double count, mean, squares; /* about the mean */
};

/* NaN is passed over. */
void moments_add(struct moments *moments, double value);

/* NaN for too few values. */
double moments_mean(const struct moments *moments);
double moments_deviation(const struct moments *moments);

enum verdict { VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_REAL };

/* Welch's test of two means, at 95%. A single value is taken to scatter as the other side does. */
enum verdict moments_compare(const struct moments *a, const struct moments *b);

/* It sorts the values, none of which is NaN. NaN if there are none. */
double median_of(double *values, size_t count);

#endif

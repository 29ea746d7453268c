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

/* The chance that Student's t is further from 0 than `t`, and the `t` at which that chance is 5%. `freedom` need not be
 * whole, and is 1 or more. */
double student_chance(double t, double freedom);
double student_critical(double freedom);

/* The value that Student's t exceeds with this chance, which is under a half. */
double student_exceeded(double chance, double freedom);

enum verdict { VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_REAL };

struct difference {
    double value;
    double half_widths[2]; /* each side's part of the 95% interval, to be added in squares; NaN with VERDICT_UNKNOWN */
    double chance;         /* that noise alone gives a difference as large; likewise */
    enum verdict verdict;
};

/* The mean of `a` less that of `b`, by Welch's test. A side with one value is taken to have the other side's variance.
 * VERDICT_UNKNOWN if a side is empty, or both have one value. */
struct difference moments_compare(const struct moments *a, const struct moments *b);

/* A positive value, and how far its 95% interval reaches below and above it. */
struct uncertain {
    double value, below, above;
};

/* The 95% interval of a ratio of two independent values, after Fieller. Its high end is infinite if the divisor may be
 * 0. */
void ratio_interval(struct uncertain dividend, struct uncertain divisor, double *low, double *high);

/* Sorts the values, which must not include NaN. NaN if there are none. */
double median_of(double *values, size_t count);

#endif

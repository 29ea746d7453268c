/* Plain statistics of a few numbers. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include <stddef.h>

/* All zeros is an empty one. */
struct tally {
    double count, mean, squares; /* about the mean */
};

/* NaN is passed over. */
void tally_add(struct tally *tally, double value);

/* NaN for too few values. */
double tally_mean(const struct tally *tally);
double tally_deviation(const struct tally *tally);

enum verdict { VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_REAL };

/* Welch's test of two means, at 95%. A single value is taken to scatter as the other side does. */
enum verdict tally_compare(const struct tally *a, const struct tally *b);

/* It sorts the values, none of which is NaN. NaN if there are none. */
double median_of(double *values, size_t count);

#endif

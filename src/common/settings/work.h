/* A run's useful work, such as 2.5 ns of simulated time. */
#ifndef COMMON_SETTINGS_WORK_H
#define COMMON_SETTINGS_WORK_H

#include <stdbool.h>

enum { WORK_UNIT_SIZE = 32 };

#define WORK_ACCEPTED "an amount with a decimal point, and its unit, such as \"2.5 ns\" or \"1e6 steps\""

/* All zeros is no work. */
struct work {
    double amount;
    char unit[WORK_UNIT_SIZE];
};

static inline bool work_is_known(const struct work *work)
{
    return work->unit[0] && work->amount > 0;
}

/* Parses "2.5 ns", "1e6steps" or a bare number. False, with no change, for bad text or an amount that is not positive.
 */
bool work_parse(const char *text, struct work *work);

/* The amount in another unit. NaN if there is no work, or unless the units are the same word, or both are of time.
 * Letter case and a plural's "s" don't matter. */
double work_in(const struct work *work, const char *unit);

/* Adds an amount, which may be 0. The first unit stays. False, with no change, if the amount is negative or not finite,
 * or if the unit is blank, too long or can't be converted. */
bool work_add(struct work *work, double amount, const char *unit);

#endif

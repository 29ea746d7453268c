/* Macros and small arithmetic functions that every folder uses. */
#ifndef COMMON_BASE_COMMON_H
#define COMMON_BASE_COMMON_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#if defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__
#error "What was not measured is NaN, so pm_mpi can't be built with -ffinite-math-only or -ffast-math."
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PUBLIC __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t low, int64_t high)
{
    return max_i64(low, min_i64(value, high));
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Adds two values, skipping one that was not measured (NaN). The sum is NaN only if both are. */
static inline double add_measured(double a, double b)
{
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

/* Adds a rise of `height` to a binned signal, at the fraction `late` of the way through `bin`. `changes` holds how much
 * each bin's mean differs from the mean of the bin before, and must have an element at `bin + 1`. */
static inline void bins_add_rise(double *changes, size_t bin, double late, double height)
{
    changes[bin] += height * (1 - late);
    changes[bin + 1] += height * late;
}

/* An order for qsort: the greatest value first, and NaN last. */
static inline int compare_descending(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a < b) - (a > b);
}

#endif

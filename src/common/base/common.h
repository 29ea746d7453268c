/* Small things that every folder needs. */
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

/* A sum of whatever was measured: NaN only if neither was. */
static inline double add_measured(double a, double b)
{
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

/* `changes` holds how much each bin's mean differs from that of the bin before. This adds a rise of `height` that comes
 * the fraction `late` of the way through a bin. */
static inline void bins_add_rise(double *changes, size_t bin, double late, double height)
{
    changes[bin] += height * (1 - late);
    changes[bin + 1] += height * late;
}

/* For qsort: the greatest first, and what was not measured last. */
static inline int compare_falling(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a < b) - (a > b);
}

#endif

#include "analysis/statistics.h"

#include "common/base/common.h"

#include <stdlib.h>

void moments_add(struct moments *moments, double value)
{
    if (isnan(value))
        return;
    const double from_mean = value - moments->mean;
    moments->mean += from_mean / ++moments->count;
    moments->squares += from_mean * (value - moments->mean);
}

double moments_mean(const struct moments *moments)
{
    return moments->count > 0 ? moments->mean : NAN;
}

double moments_deviation(const struct moments *moments)
{
    return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : NAN;
}

/* The critical value of Student's t for a two-sided test at 95%. Between whole degrees of freedom it errs on the high
 * side. */
static double critical_t(double freedom)
{
    static const double few[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
    const size_t whole = (size_t)fmax(1, freedom + 1e-9);
    return whole <= COUNT_OF(few) ? few[whole - 1] : 1.96 + 2.38 / freedom + 3 / (freedom * freedom);
}

enum verdict moments_compare(const struct moments *a, const struct moments *b)
{
    if (a->count < 1 || b->count < 1 || a->count + b->count < 3)
        return VERDICT_UNKNOWN;
    const double first = pow(moments_deviation(a->count > 1 ? a : b), 2) / a->count;
    const double second = pow(moments_deviation(b->count > 1 ? b : a), 2) / b->count;
    double freedom = a->count + b->count - 2;
    if (a->count > 1 && b->count > 1 && first + second > 0)
        freedom = pow(first + second, 2) / (first * first / (a->count - 1) + second * second / (b->count - 1));
    return fabs(a->mean - b->mean) > critical_t(freedom) * sqrt(first + second) ? VERDICT_REAL : VERDICT_NOISE;
}

static int by_falling_value(const void *a, const void *b)
{
    return compare_descending(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, by_falling_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

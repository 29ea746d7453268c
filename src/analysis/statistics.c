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

/* With t = sqrt(freedom) / tan(a), the tail of the density is proportional to the integral of sin(a)^(freedom - 1)
 * from 0. The substitution a = end * u^2 smooths the integrand at 0, for Simpson's rule. */
double student_chance(double t, double freedom)
{
    enum { STEPS = 400, MOST_FREEDOM = 1000 };
    freedom = fmin(freedom, MOST_FREEDOM);
    const double end = atan2(sqrt(freedom), fabs(t));
    double sum = 0;
    for (int i = 1; i <= STEPS; i++) {
        const double u = (double)i / STEPS, weight = i == STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(sin(end * u * u), freedom - 1) * 2 * end * u / (3 * STEPS);
    }
    int sign;
    return fmin(1, 2 * sum * exp(lgamma_r((freedom + 1) / 2, &sign) - lgamma_r(freedom / 2, &sign)) / sqrt(M_PI));
}

/* The logarithm of the chance is nearly linear in that of t, so the secant method needs few steps. */
double student_exceeded(double chance, double freedom)
{
    double before = log(2), miss_before = log(student_chance(2, freedom) / (2 * chance)), at = log(2.5);
    for (int i = 0; i < 20 && fabs(at - before) > 1e-6; i++) {
        const double miss = log(student_chance(exp(at), freedom) / (2 * chance));
        const double next = at - miss * (at - before) / (miss - miss_before);
        before = at;
        miss_before = miss;
        at = next;
    }
    return exp(at);
}

double student_critical(double freedom)
{
    return student_exceeded(0.025, freedom);
}

struct difference moments_compare(const struct moments *a, const struct moments *b)
{
    struct difference difference = {
        .value = moments_mean(a) - moments_mean(b), .half_widths = {NAN, NAN}, .chance = NAN};
    if (a->count < 1 || b->count < 1 || a->count + b->count < 3)
        return difference;
    const double first = pow(moments_deviation(a->count > 1 ? a : b), 2) / a->count;
    const double second = pow(moments_deviation(b->count > 1 ? b : a), 2) / b->count;
    const double error = sqrt(first + second);
    double freedom = a->count + b->count - 2;
    if (a->count > 1 && b->count > 1 && error > 0)
        freedom = pow(error, 4) / (first * first / (a->count - 1) + second * second / (b->count - 1));
    const double critical = student_critical(freedom);
    difference.half_widths[0] = critical * sqrt(first);
    difference.half_widths[1] = critical * sqrt(second);
    difference.chance = difference.value == 0 ? 1 : student_chance(difference.value / error, freedom);
    difference.verdict = fabs(difference.value) > critical * error ? VERDICT_REAL : VERDICT_NOISE;
    return difference;
}

/* Each end is a root r of (a - r b)^2 = da^2 + r^2 db^2, where da and db reach towards that end. */
void ratio_interval(struct uncertain dividend, struct uncertain divisor, double *low, double *high)
{
    const double a = dividend.value, b = divisor.value;
    const double low_a = a * a - pow(dividend.below, 2), low_b = b * b - pow(divisor.above, 2);
    const double high_a = a * a - pow(dividend.above, 2), high_b = b * b - pow(divisor.below, 2);
    *low = low_a <= 0 ? 0 : low_a / (a * b + sqrt(fabs(a * b * a * b - low_a * low_b)));
    *high = high_b <= 0 ? INFINITY : (a * b + sqrt(fabs(a * b * a * b - high_a * high_b))) / high_b;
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

#include "agent/meter/update_times.h"

#include "common/base/clock.h"
#include "common/base/common.h"

#include <math.h>
#include <stdlib.h>

/* A missed update doubles a time. No quantile alone would do as the answer, because times are rounded to the reads. */
#define MOST_TIMES_LOWER_QUARTILE 1.6

static int by_length(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

double update_times_usual_s(const struct update_times *times)
{
    struct update_times sorted = *times;
    const size_t count = min_size(times->count, KEPT_UPDATE_TIMES);
    qsort(sorted.latest, count, sizeof *sorted.latest, by_length);
    const double longest_s = MOST_TIMES_LOWER_QUARTILE * to_seconds(sorted.latest[count / 4]);
    double sum_s = 0;
    size_t usual = 0;
    while (usual < count && to_seconds(sorted.latest[usual]) <= longest_s)
        sum_s += to_seconds(sorted.latest[usual++]);
    return usual > 0 ? sum_s / (double)usual : NAN;
}

#include "analysis/fit/delay_search.h"

#include "common/base/common.h"

#include <stdlib.h>

enum { SAMPLED_TICKS = 500, MOST_FINE_DELAYS = 600 };

/* Stamps without drift are kept unless another timebase's log likelihood is higher by this much. */
#define CLEARLY_BETTER 5.0

struct peak {
    double delay_s, log_likelihood;
};

static int by_falling_likelihood(const void *a, const void *b)
{
    return compare_descending(((const struct peak *)a)->log_likelihood, ((const struct peak *)b)->log_likelihood);
}

/* Lists the peaks of the log likelihood over the delays, highest first, and returns their number. */
static size_t scan_finely(struct regression *levels, struct delay_range range, struct peak *peaks)
{
    const double width_s = range.most_s - range.least_s;
    const size_t count =
        (size_t)fmin(MOST_FINE_DELAYS, fmax(2 * COARSE_DELAYS, width_s / (levels->shapes->shortest_s / 4)));
    struct peak before = {.log_likelihood = -INFINITY};
    size_t found = 0;
    bool is_rising = false;
    for (size_t i = 0; i <= count; i++) {
        struct peak here = {range.least_s + width_s * (double)i / (double)count, -INFINITY};
        if (i < count)
            here.log_likelihood = regression_log_likelihood(levels, (struct timing){.delay_s = here.delay_s}, NULL);
        if (is_rising && here.log_likelihood < before.log_likelihood)
            peaks[found++] = before;
        is_rising = here.log_likelihood >= before.log_likelihood;
        before = here;
    }
    qsort(peaks, found, sizeof *peaks, by_falling_likelihood);
    return found;
}

/* Chooses the timebase, and adds its highest peaks to the candidates. Returns the log likelihood at the highest peak,
 * which includes CLEARLY_BETTER for the first timebase. */
static double add_level_peaks(struct delay_search *search, struct regression *levels, struct ticks *few,
                              const struct ticks *ticks, struct delay_range range)
{
    struct timebase timebases[MOST_TIMEBASES];
    struct peak peaks[MOST_FINE_DELAYS];
    double best = -INFINITY;
    for (size_t i = 0, count = ticks_list_timebases(ticks, timebases); i < count; i++) {
        ticks_place(few, &timebases[i]);
        const size_t found = min_size(scan_finely(levels, range, peaks), LEVEL_PEAKS);
        if (found == 0 || peaks[0].log_likelihood <= best)
            continue;
        best = peaks[0].log_likelihood + (i == 0 ? CLEARLY_BETTER : 0);
        search->timebase = timebases[i];
        search->count = COARSE_DELAYS + found;
        for (size_t peak = 0; peak < found; peak++)
            search->delays_s[COARSE_DELAYS + peak] = peaks[peak].delay_s;
    }
    return best;
}

/* Sets best_s, and returns the log likelihood there. */
static double choose_best(struct delay_search *search, struct regression *shaped)
{
    double best = -INFINITY;
    for (size_t i = 0; i < search->count; i++) {
        const double log_likelihood =
            regression_log_likelihood(shaped, (struct timing){.delay_s = search->delays_s[i]}, NULL);
        if (log_likelihood > best) {
            best = log_likelihood;
            search->best_s = search->delays_s[i];
        }
    }
    return best;
}

bool delay_search_run(struct delay_search *search, const struct shapes *shapes, const struct ticks *ticks,
                      struct delay_range range)
{
    *search = (struct delay_search){.spacing_s = (range.most_s - range.least_s) / (COARSE_DELAYS - 1)};
    for (size_t i = 0; i < COARSE_DELAYS; i++)
        search->delays_s[i] = range.least_s + (double)i * search->spacing_s;
    struct shapes flat;
    struct ticks few = {.list = calloc(SAMPLED_TICKS, 2 * sizeof *few.list)};
    if (!few.list)
        return false;
    shapes_flatten(&flat, shapes);
    ticks_thin(&few, ticks, SAMPLED_TICKS);
    struct regression *levels = regression_create(&flat, &few), *shaped = regression_create(shapes, &few);
    const double of_levels = levels && shaped ? add_level_peaks(search, levels, &few, ticks, range) : -INFINITY;
    ticks_place(&few, &search->timebase);
    const double of_shapes = search->count > 0 ? choose_best(search, shaped) : -INFINITY;
    search->shape_log_ratio = fmax(0, of_shapes - of_levels) * (double)ticks->count / (double)few.count;
    regression_destroy(levels);
    regression_destroy(shaped);
    free(few.list);
    return isfinite(of_shapes);
}

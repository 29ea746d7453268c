#include "agent/meter/energy_check.h"

#include <math.h>
#include <string.h>

/* A smaller difference matters to no one, and meters that give whole watts can't show it. */
#define SLACK_W 1.0

#define RATIO_TOLERANCE 0.1

bool energy_check_doubts(const struct energy_check *comparison, double low_w, double high_w, int64_t length)
{
    return low_w + SLACK_W + comparison->slack_j / to_seconds(length) < comparison->least_share * high_w;
}

bool energy_check_look(struct energy_check *comparison, double low_w, double high_w, int64_t length)
{
    comparison->is_suspect |=
        comparison->sums[0].failures > 0 || energy_check_doubts(comparison, low_w, high_w, length);
    return comparison->is_suspect && energy_check_is_undecided(comparison);
}

static void end_window(struct energy_check *comparison, struct window_sums *sums)
{
    comparison->low_w = sums->low_j / to_seconds(sums->length);
    comparison->high_w = sums->high_j / to_seconds(sums->length);
    const bool fails = energy_check_doubts(comparison, comparison->low_w, comparison->high_w, sums->length);
    const double ratio = fails ? sums->low_j / sums->high_j : NAN;
    const bool goes_on = sums->failures > 0 && (!comparison->needs_one_ratio ||
                                                fabs(ratio - sums->first_ratio) <= RATIO_TOLERANCE * sums->first_ratio);
    if (fails && goes_on)
        *sums = (struct window_sums){.failures = sums->failures + 1, .first_ratio = sums->first_ratio};
    else
        *sums = (struct window_sums){.failures = fails, .first_ratio = ratio};
    comparison->has_passed |= !fails;
    comparison->has_failed = sums->failures == FAILING_WINDOWS;
}

bool energy_check_add(struct energy_check *comparison, int64_t length, double low_j, double high_j)
{
    if (comparison->window == 0 || comparison->has_failed)
        return false;
    int64_t window = comparison->window;
    for (size_t i = 0; i < WINDOW_LENGTHS && !comparison->has_failed; i++, window *= LONG_PER_SHORT_WINDOW) {
        struct window_sums *sums = &comparison->sums[i];
        sums->length += length;
        sums->low_j += low_j;
        sums->high_j += high_j;
        if (sums->length >= window)
            end_window(comparison, sums);
    }
    return comparison->has_failed;
}

void energy_check_restart(struct energy_check *comparison, int64_t window)
{
    comparison->window = window;
    comparison->has_passed = false;
    memset(comparison->sums, 0, sizeof comparison->sums);
}

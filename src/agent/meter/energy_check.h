/* Decides whether one energy is lastingly below another, which it should at least roughly equal.
 *
 * Meters lag behind one another, and so disagree for a moment whenever the power changes. A comparison therefore fails
 * only when several windows in a row do. Longer windows run beside the short ones, for a load that changes so often
 * that some short windows pass by chance. */
#ifndef AGENT_METER_ENERGY_CHECK_H
#define AGENT_METER_ENERGY_CHECK_H

#include "common/base/clock.h"

#include <stdbool.h>

enum { FAILING_WINDOWS = 3, WINDOW_LENGTHS = 2, LONG_PER_SHORT_WINDOW = 8 };

/* The windows before the run. They are short because the job waits for them. */
#define TRIAL_WINDOW (500 * MILLISECOND)

struct energy_check {
    double least_share;   /* a window fails if the low energy is under this share of the high */
    double slack_j;       /* by which the meters' rounding can widen the difference */
    bool needs_one_ratio; /* failing windows count as in a row only if the energies have the same ratio in all */
    int64_t window;       /* the short windows' length; 0 if nothing is compared */
    struct window_sums {
        int64_t length;
        double low_j, high_j;
        int failures;       /* of the windows just before */
        double first_ratio; /* of low to high, in the first of those */
    } sums[WINDOW_LENGTHS];
    bool is_suspect;      /* energy_check_look has found cause for a longer look */
    bool has_passed;      /* some window has */
    bool has_failed;      /* it then stays as it is */
    double low_w, high_w; /* in the last window that ended */
};

/* Whether two powers would fail, if they were the means over a time of `length`. */
bool energy_check_doubts(const struct energy_check *comparison, double low_w, double high_w, int64_t length);

/* Adds the energies of the next stretch of time. Returns true once: when the comparison fails. */
bool energy_check_add(struct energy_check *comparison, int64_t length, double low_j, double high_j);

/* Forgets the windows so far, and goes on with windows of a new length. A failure stays. */
void energy_check_restart(struct energy_check *comparison, int64_t window);

/* Takes a rough look at two powers, as energy_check_doubts does. Returns whether it is worth waiting for the result: if
 * this look, an earlier look or a window has raised a doubt, and the comparison has yet to pass a window or to fail. */
bool energy_check_look(struct energy_check *comparison, double low_w, double high_w, int64_t length);

/* Whether the comparison has yet to pass a window or to fail. */
static inline bool energy_check_is_undecided(const struct energy_check *comparison)
{
    return comparison->window > 0 && !comparison->has_passed && !comparison->has_failed;
}

#endif

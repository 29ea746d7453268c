/* Measures how long another process has been silent. */
#ifndef COMMON_BASE_WATCHDOG_H
#define COMMON_BASE_WATCHDOG_H

#include "common/base/clock.h"
#include "common/base/common.h"

#include <stdbool.h>

/* Starts as all zeros. Both members are in nanoseconds. */
struct watchdog {
    int64_t last_check, silence;
};

/* Records a check at time `now`, and returns the length of the silence, which `has_news` resets to 0. At most a second
 * is counted between two checks, because the whole job may have been suspended, and the other process with it. */
static inline int64_t watchdog_check(struct watchdog *watchdog, int64_t now, bool has_news)
{
    watchdog->silence = has_news ? 0 : watchdog->silence + clamp_i64(now - watchdog->last_check, 0, SECOND);
    watchdog->last_check = now;
    return watchdog->silence;
}

#endif

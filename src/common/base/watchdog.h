/* Measures how long another process has given no sign of life. */
#ifndef COMMON_BASE_WATCHDOG_H
#define COMMON_BASE_WATCHDOG_H

#include "common/base/clock.h"
#include "common/base/common.h"

#include <stdbool.h>

/* Starts as all zeros. */
struct watchdog {
    int64_t last_look, silence;
};

/* Returns the length of the silence. At most a second counts between two looks, because the whole job may have been
 * suspended, and the other process with it. */
static inline int64_t watchdog_look(struct watchdog *watchdog, int64_t now, bool has_news)
{
    watchdog->silence = has_news ? 0 : watchdog->silence + clamp_i64(now - watchdog->last_look, 0, SECOND);
    watchdog->last_look = now;
    return watchdog->silence;
}

#endif

/* Waiting for another process by polling. */
#ifndef COMMON_BASE_BACKOFF_H
#define COMMON_BASE_BACKOFF_H

#include "common/base/clock.h"
#include "common/base/common.h"

#include <sched.h>

/* Pauses between two polls. `waiting_since` is the clock_now() at which the wait began. The pause grows with the wait,
 * up to 500 us, so that a long wait leaves the core to other processes. */
static inline void back_off(int64_t waiting_since)
{
    const int64_t waited = clock_now() - waiting_since;
    if (waited < 200 * MICROSECOND)
        sched_yield();
    else
        clock_nap(clamp_i64(waited / 100, 20 * MICROSECOND, 500 * MICROSECOND));
}

#endif

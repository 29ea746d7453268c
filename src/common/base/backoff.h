/* Waiting for another process by polling. */
#ifndef COMMON_BASE_BACKOFF_H
#define COMMON_BASE_BACKOFF_H

#include "common/base/clock.h"
#include "common/base/common.h"

#include <sched.h>

/* Pauses a little longer each time it is called for one wait, so that a long wait leaves the core to others. */
static inline void back_off(int64_t waiting_since)
{
    const int64_t waited = clock_now() - waiting_since;
    if (waited < 200 * MICROSECOND)
        sched_yield();
    else
        clock_nap(clamp_i64(waited / 100, 20 * MICROSECOND, 500 * MICROSECOND));
}

#endif

/* The time that this process has spent in pm_mpi's calls during the run. Calls that are too quick to be timed each
 * time are sampled. */
#ifndef RANK_OWN_COST_H
#define RANK_OWN_COST_H

#include "common/base/clock.h"

/* Times one call in every so many, and counts it for all of them. For one thread at a time. All zeros is a new one. */
struct call_timer {
    int32_t untimed;    /* calls until the next that is timed; -1 during that call */
    int32_t stands_for; /* how many calls went untimed before that call */
    int64_t start;
};

static inline void call_timer_start(struct call_timer *timer)
{
    if (__builtin_expect(--timer->untimed < 0, false))
        timer->start = clock_now();
}

/* The slow path of call_timer_stop. */
void call_timer_add(struct call_timer *timer);

static inline void call_timer_stop(struct call_timer *timer)
{
    if (__builtin_expect(timer->untimed < 0, false))
        call_timer_add(timer);
}

/* Adds the time since `start`. Any thread may call this. */
void own_cost_add_since(int64_t start);

/* Returns the nanoseconds so far, summed over threads, and starts again from 0. */
int64_t own_cost_take(void);

#endif

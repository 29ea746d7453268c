#include "rank/own_cost.h"

#include "common/base/common.h"

#include <stdatomic.h>

/* A quick call that took longer lost its CPU meanwhile, which must not be counted for hundreds of calls. */
#define LONGEST_QUICK_CALL (5 * MICROSECOND)

/* One call in 251 is timed. That is a prime, so that a loop's calls take turns. */
enum { MOST_UNTIMED = 250 };

static _Atomic int64_t spent;

void call_timer_add(struct call_timer *timer)
{
    const int64_t end = clock_now(), reading = clock_now() - end;
    const int64_t length = clamp_i64(end - timer->start - reading, 0, LONGEST_QUICK_CALL);
    atomic_fetch_add_explicit(&spent, length * (timer->stands_for + 1), memory_order_relaxed);
    /* The gaps start short, so that a run of few calls is sampled too. */
    timer->stands_for += timer->stands_for < MOST_UNTIMED;
    timer->untimed = timer->stands_for;
}

void own_cost_add_since(int64_t start)
{
    atomic_fetch_add_explicit(&spent, clock_now() - start, memory_order_relaxed);
}

int64_t own_cost_take(void)
{
    return atomic_exchange(&spent, 0);
}

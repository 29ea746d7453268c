/* clock_now() at less than half the cost, for one thread at a time. The clock reads the processor's cycle counter, and
 * is set from clock_now() again whenever CYCLE_CLOCK_SPAN has passed, so no error can build up. It learns the counter's
 * rate as it goes, and uses clock_now() alone while that rate is unknown or unsteady. It uses no floating point. */
#ifndef COMMON_BASE_CYCLE_CLOCK_H
#define COMMON_BASE_CYCLE_CLOCK_H

#include "common/base/clock.h"
#include "common/base/common.h"

#define CYCLE_CLOCK_SPAN MILLISECOND

enum { CYCLE_SCALE_BITS = 32 };

/* All zeros is a clock that never reads the counter. */
struct cycle_clock {
    uint64_t span;  /* the cycles for which `set` holds; 0 while the counter is not used */
    uint64_t scale; /* nanoseconds in 1 << CYCLE_SCALE_BITS cycles, as last measured */
    struct cycle_time {
        uint64_t cycles;
        int64_t time;
    } set;
    int64_t latest;              /* the latest time that was given */
    struct cycle_time rate_from; /* where the next measurement of the rate starts */
    uint64_t steady_span;        /* CYCLE_CLOCK_SPAN in cycles if the last two rates agree, and otherwise 0 */
    bool has_counter;            /* the owner sets this to clock_has_cycle_counter() */
};

static inline uint64_t cycle_counter_read(void)
{
    uint64_t cycles = 0;
#if defined __x86_64__
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    cycles = (uint64_t)high << 32 | low;
#elif defined __aarch64__
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
#endif
    return cycles;
}

/* Sets the clock to `now`, whose time was read after the counter stood at `before`, and before it stood at
 * `now.cycles`. Returns the clock's time. */
int64_t cycle_clock_set(struct cycle_clock *clock, uint64_t before, struct cycle_time now);

/* The slow path of cycle_clock_now. */
int64_t cycle_clock_ask_system(struct cycle_clock *clock);

/* Moves `latest` on to the time of a count. False if the clock must be set first. */
static inline bool cycle_clock_advance(struct cycle_clock *clock, uint64_t cycles)
{
    const uint64_t passed = cycles - clock->set.cycles;
    if (passed >= clock->span)
        return false;
    clock->latest = max_i64(clock->latest, clock->set.time + (int64_t)(passed * clock->scale >> CYCLE_SCALE_BITS));
    return true;
}

/* Never falls. Within about 3 us of clock_now(). */
static inline int64_t cycle_clock_now(struct cycle_clock *clock)
{
    return clock->span && cycle_clock_advance(clock, cycle_counter_read()) ? clock->latest
                                                                           : cycle_clock_ask_system(clock);
}

#endif

/* Time on a node, in nanoseconds of the monotonic clock. A test that links tests/unit/simulated_time.c replaces the
 * functions that are not inline, and so controls the time. */
#ifndef COMMON_BASE_CLOCK_H
#define COMMON_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* Reads any of the system's clocks, in nanoseconds. This is never simulated. */
static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t clock_now(void);

/* Whether the kernel keeps its own time by the cycle counter. It does so only if the counter runs at one rate, and is
 * the same on all cores. */
bool clock_has_cycle_counter(void);

/* The CPU time that the calling thread has used. */
int64_t clock_thread_cpu_time(void);

static inline double to_seconds(int64_t nanoseconds)
{
    return (double)nanoseconds * 1e-9;
}

/* The CPU time of all this process's threads, even those that have ended. This is never simulated. */
static inline double own_cpu_time_s(void)
{
    return to_seconds(clock_read(CLOCK_PROCESS_CPUTIME_ID));
}

static inline struct timespec to_timespec(int64_t nanoseconds)
{
    return (struct timespec){.tv_sec = nanoseconds / SECOND, .tv_nsec = nanoseconds % SECOND};
}

/* Sleeps for a duration. A signal may cut the sleep short, so callers loop on a deadline. */
void clock_nap(int64_t nanoseconds);

/* Sleeps until clock_now() reaches `time`, whatever signals come. */
static inline void clock_sleep_until(int64_t time)
{
    for (int64_t now; (now = clock_now()) < time;)
        clock_nap(time - now);
}

#endif

#include "common/base/clock.h"

int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

int64_t clock_thread_cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

void clock_nap(int64_t nanoseconds)
{
    const struct timespec length = to_timespec(nanoseconds);
    nanosleep(&length, NULL);
}

#include "common/base/clock.h"

#include "common/base/sysfs.h"

#include <string.h>

int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

bool clock_has_cycle_counter(void)
{
    char source[32];
    sysfs_text(source, sizeof source, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    return strcmp(source, "tsc") == 0 || strcmp(source, "arch_sys_counter") == 0;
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

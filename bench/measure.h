/* Clocks, busy work and memory, for the benchmarks. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <sys/resource.h>
#include <time.h>

static inline double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The time that one clock_gettime takes. */
static inline double clock_read_s(void)
{
    enum { READS = 10000000 };
    const double start = seconds_of(CLOCK_MONOTONIC);
    for (int i = 0; i < READS; i++)
        seconds_of(CLOCK_MONOTONIC);
    return (seconds_of(CLOCK_MONOTONIC) - start) / READS;
}

static inline void work(double seconds)
{
    for (double end = seconds_of(CLOCK_MONOTONIC) + seconds; seconds_of(CLOCK_MONOTONIC) < end;)
        continue;
}

static inline long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

#endif

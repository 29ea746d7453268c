/* For programs that log their power level, for the harness's Logged curve to follow. The log's path is in LEVELS. */
#ifndef PROGRAMS_POWER_LEVELS_H
#define PROGRAMS_POWER_LEVELS_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static inline void log_level(double level, int phase)
{
    struct timespec now;
    FILE *log = getenv("LEVELS") ? fopen(getenv("LEVELS"), "a") : NULL;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (log) {
        (void)fprintf(log, "%.7f %g %d\n", (double)now.tv_sec + 1e-9 * (double)now.tv_nsec, level, phase);
        (void)fclose(log);
    }
}

/* Draws `level` for 0.6 s. */
static inline void draw(double level, int phase)
{
    log_level(level, phase);
    usleep(600000);
    log_level(level, 0);
}

#endif

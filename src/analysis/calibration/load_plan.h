/* When the load of `pm-mpi calibrate` is on: in random blocks, then in a long one, then in short ones. */
#ifndef ANALYSIS_CALIBRATION_LOAD_PLAN_H
#define ANALYSIS_CALIBRATION_LOAD_PLAN_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_SWITCHES = 1024 };

/* The load goes on at each even switch, and off at each odd one. Times count from the first. */
struct load_plan {
    double switch_s[MOST_SWITCHES];
    size_t count;
    size_t first_long; /* the switch that starts the long busy block. The long idle one follows it */
    size_t first_short;
};

void load_plan_make(struct load_plan *plan, uint64_t seed);

static inline double load_plan_seconds(const struct load_plan *plan)
{
    return plan->switch_s[plan->count - 1];
}

#endif

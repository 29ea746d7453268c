/* When the load of `pm-mpi calibrate` is on: in blocks of random length, then in one long block, then in short
 * blocks. */
#ifndef ANALYSIS_CALIBRATION_LOAD_PLAN_H
#define ANALYSIS_CALIBRATION_LOAD_PLAN_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_SWITCHES = 1024 };

/* The load goes on at each even switch, and off at each odd switch. The first switch is at time 0. */
struct load_plan {
    double switch_s[MOST_SWITCHES];
    size_t count;
    size_t first_long;  /* the switch that starts the long busy block, which the long idle block follows */
    size_t first_short; /* the switch that starts the short blocks */
};

void load_plan_make(struct load_plan *plan, uint64_t seed);

static inline double load_plan_seconds(const struct load_plan *plan)
{
    return plan->switch_s[plan->count - 1];
}

#endif

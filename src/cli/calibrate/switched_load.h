/* A load on every CPU that this process may use, which follows a plan and records when it really ran. */
#ifndef CLI_CALIBRATE_SWITCHED_LOAD_H
#define CLI_CALIBRATE_SWITCHED_LOAD_H

#include "analysis/calibration/delay_fit.h"
#include "analysis/calibration/load_plan.h"

struct switched_load {
    const struct load_plan *plan;
    int64_t start; /* the time of the plan's first switch */
    struct load_thread *threads;
    int count; /* of threads: one for each CPU */
};

/* Starts the threads; the plan begins 100 ms later. `load` and `plan` must stay in place until switched_load_finish.
 * False, with nothing to finish, if no thread can be started. */
bool switched_load_start(struct switched_load *load, const struct load_plan *plan);

/* The clock time of the plan's switch with this index. */
int64_t switched_load_time_of(const struct switched_load *load, size_t plan_switch);

/* Waits for the end of the plan, adds the times in which each thread ran to `history`, and frees the threads. */
void switched_load_finish(struct switched_load *load, struct load_history *history);

#endif

/* Turns a job step's file into an interval of time on each of its hosts. */
#ifndef ANALYSIS_JOB_HOST_INTERVALS_H
#define ANALYSIS_JOB_HOST_INTERVALS_H

#include "analysis/job/hosts.h"
#include "analysis/job/job_step_file.h"

/* When a job step began, by the wall clock of one host. */
struct job_step_start {
    struct host *host; /* NULL if the file does not say where or when */
    double unix_s;
    bool has_rough_nodes; /* some nodes have no start_unix_s, and are dated by the run's `start_time` */
};

/* Adds the intervals to their hosts, links those hosts' clocks, and fills in `start`. `job_step` is the number by which
 * the intervals name the job step. An interval with a rough start is left on the clock of the start's host. False if
 * memory runs out. */
bool host_intervals_add(struct hosts *hosts, const struct job_step_file *file, uint32_t job_step,
                        struct job_step_start *start);

#endif

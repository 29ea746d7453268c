/* Turns a step's file into a stretch of time on each of its hosts. */
#ifndef ANALYSIS_JOB_HOST_INTERVALS_H
#define ANALYSIS_JOB_HOST_INTERVALS_H

#include "analysis/job/hosts.h"
#include "analysis/job/step_file.h"

/* When a step began, by the wall clock of one host. */
struct step_start {
    struct host *host; /* NULL if the file does not say where or when */
    double unix_s;
    bool has_rough_nodes; /* some have no start_unix_s */
};

/* Adds the stretches to their hosts, and links those hosts' clocks. A rough stretch is left on the clock of the
 * start's host. False if memory runs out. */
bool stretches_add(struct hosts *hosts, const struct step_file *file, uint32_t step, struct step_start *start);

#endif

/* The energy that one job step measured in its cuts: the spans of its nodes' time that another job step counts
 * instead. */
#ifndef ANALYSIS_JOB_CUT_ENERGY_H
#define ANALYSIS_JOB_CUT_ENERGY_H

#include "analysis/job/job_step_file.h"

struct cut {
    double from_s, to_s; /* since the node's start */
    uint32_t node;       /* a row of /nodes */
    bool is_whole;       /* the cut is all of the time that the node measured */
};

struct cut_energy {
    double energy_j[COMPONENT_COUNT];
    double pro_rata_j; /* how much of the total had no timeline, and was taken in proportion to time */
};

/* Fills in `energy`, and sorts the cuts. A node's cuts must not overlap. False if a complete file's timeline can't be
 * read, or memory runs out. */
bool cut_energy_find(struct cut_energy *energy, const struct job_step_file *file, struct cut *cuts, size_t count);

#endif

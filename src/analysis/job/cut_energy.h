/* The energy that one step measured in those parts of its nodes' time that another step counts. */
#ifndef ANALYSIS_JOB_CUT_ENERGY_H
#define ANALYSIS_JOB_CUT_ENERGY_H

#include "analysis/job/step_file.h"

struct cut {
    double from_s, to_s; /* since its node's start */
    uint32_t node;
    bool is_whole; /* all that the node measured */
};

struct cut_energy {
    double energy_j[COMPONENT_COUNT];
    double pro_rata_j; /* of the total, what had no timeline */
};

/* A node's cuts must not overlap. Sorts them. False if the timeline can't be read, or memory runs out. */
bool cut_energy_find(struct cut_energy *energy, const struct step_file *file, struct cut *cuts, size_t count);

#endif

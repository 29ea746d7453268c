/* How much of a run's time and energy is from while the job was suspended. */
#ifndef ANALYSIS_RUN_SUSPENDED_H
#define ANALYSIS_RUN_SUSPENDED_H

#include "common/tables/schema.h"

struct suspended {
    size_t nodes;   /* that were suspended */
    double first_s; /* when the first suspension began; NaN if there was none */
    double time_s;  /* on the node that was suspended longest */
    double joules;  /* over all nodes; NaN if none was measured */
};

/* The events must come node by node. */
struct suspended suspended_sum(const struct event_row *events, size_t count);

#endif

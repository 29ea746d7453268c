/* What a run's figures hold from the time in which it was suspended. */
#ifndef ANALYSIS_RUN_SUSPENDED_H
#define ANALYSIS_RUN_SUSPENDED_H

#include "common/tables/schema.h"

struct suspended {
    size_t nodes;
    double first_s; /* when it began */
    double time_s;  /* on the node that had most */
    double joules;  /* over all nodes; NaN if none was measured */
};

/* The events come node by node. */
struct suspended suspended_sum(const struct event_row *events, size_t count);

#endif

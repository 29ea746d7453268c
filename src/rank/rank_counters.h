/* The PAPI events that one rank counts. An event of the whole node is counted by one rank of the node alone. */
#ifndef RANK_RANK_COUNTERS_H
#define RANK_RANK_COUNTERS_H

#include "common/helpers/node_events.h"

#define UNCOUNTED_ADVICE "so its column is NaN. papi_avail and papi_native_avail list what can."

struct rank_counters {
    const struct table *table; /* with a column for each event */
    size_t width;
    struct papi_events *events;
    struct node_events node_events; /* on the rank that has probed */
    bool is_level[MAX_COUNTERS];    /* it gives a present value, and a reset leaves it alone */
    int places[MAX_COUNTERS];       /* of each column among the events */
    double base[MAX_COUNTERS];
};

void rank_counters_init(struct rank_counters *counters, const struct table *table);

/* Has a helper process try every event, so that ranks start only the components that they need, and those only if they
 * have just worked. The helper stays if it counts events of the node. */
void rank_counters_probe(struct rank_counters *counters, struct events_added *added);

/* `added` is from a probe on this node, and may get a problem. `reasons` gets why each event might not be counted. */
void rank_counters_add_events(struct rank_counters *counters, struct events_added *added, bool counts_for_node,
                              const char **reasons);

/* Whether an event is counted, here or by the rank that counts for the node. */
bool rank_counters_has(const struct rank_counters *counters, size_t column);

void rank_counters_start(struct rank_counters *counters);
void rank_counters_reset(struct rank_counters *counters);

/* Since the start or the last reset. An event that another rank counts is 0, and one that none does is NaN. */
void rank_counters_read(struct rank_counters *counters, double *row);

void rank_counters_close(struct rank_counters *counters);

#endif

/* The PAPI events that one rank counts. An event of the whole node is counted by only one rank of the node.
 *
 * The order of calls is init, probe (on one rank of the node), add_events, start, any reads and resets, and close. */
#ifndef RANK_RANK_COUNTERS_H
#define RANK_RANK_COUNTERS_H

#include "common/helpers/node_events.h"

/* The end of a message about an event that can't be counted. */
#define UNCOUNTED_ADVICE "so its column is NaN. papi_avail and papi_native_avail list what can."

struct rank_counters {
    const struct table *table;       /* with a column for each event */
    size_t width;                    /* the number of columns */
    struct papi_events *events;      /* those counted in this process; may be NULL */
    struct node_events node_events;  /* on the rank that has probed */
    bool is_level[MAX_COUNTERS];     /* the event gives a present value, so a reset leaves it alone */
    int event_indices[MAX_COUNTERS]; /* of each column in `events`, or negative if it is not there */
    double base[MAX_COUNTERS];       /* the counts at the last reset */
};

/* `table` must last until the close. */
void rank_counters_init(struct rank_counters *counters, const struct table *table);

/* Has a helper process try every event, and puts the results in `added`. Ranks then start only the PAPI components that
 * they need and that have just worked. The helper stays if it counts events of the whole node. */
void rank_counters_probe(struct rank_counters *counters, struct events_added *added);

/* Sets up this rank's events. `added` comes from the probe on this node; its `problem` is set if PAPI can't be started.
 * `counts_for_node` is true on one rank of the node. `reasons` gets a text for each column, to print if the event turns
 * out to be uncounted on some rank. */
void rank_counters_add_events(struct rank_counters *counters, struct events_added *added, bool counts_for_node,
                              const char **reasons);

/* Whether a column's event is counted, either here or by the rank that counts for the node. */
bool rank_counters_has(const struct rank_counters *counters, size_t column);

void rank_counters_start(struct rank_counters *counters);
void rank_counters_reset(struct rank_counters *counters);

/* Puts in `row` each column's count since the start or the last reset. An event that another rank counts for the node
 * is 0, and an uncounted event is NaN. */
void rank_counters_read(struct rank_counters *counters, double *row);

void rank_counters_close(struct rank_counters *counters);

/* Writes the attribute `counter_kinds`. `added` is what rank_counters_probe found for the list's PAPI events. */
void counter_kinds_describe(char *text, size_t size, const struct counter_list *list, const struct events_added *added);

#endif

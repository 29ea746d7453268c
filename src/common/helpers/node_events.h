/* A monitor's link to the helper that counts its node's PAPI events. */
#ifndef COMMON_HELPERS_NODE_EVENTS_H
#define COMMON_HELPERS_NODE_EVENTS_H

#include "common/helpers/helper.h"
#include "common/protocol/messages.h"

struct node_events {
    struct helper helper;
    bool is_behind; /* the helper has yet to answer an earlier read */
};

/* Starts the helper, and waits up to 6 s for it to say in `added` where each event is counted. On failure,
 * `added->problem` has the cause. The helper is stopped again unless it counts some events itself. The other calls are
 * safe either way. */
void node_events_open(struct node_events *events, const struct counter_list *list, struct events_added *added);
void node_events_close(struct node_events *events);

/* Tells the helper to start counting, without waiting. */
void node_events_start(struct node_events *events);

/* Fills in MAX_COUNTERS values, in the order of the list. They are NaN unless the helper answers within 250 ms. */
void node_events_read(struct node_events *events, double *values);

#endif

/* A monitor's side of the process that counts its node's PAPI events. */
#ifndef COMMON_HELPERS_NODE_EVENTS_H
#define COMMON_HELPERS_NODE_EVENTS_H

#include "common/helpers/helper.h"
#include "common/protocol/messages.h"

struct node_events {
    struct helper helper;
    bool is_behind; /* it has yet to answer an earlier read */
};

/* Waits a bounded time for the process to say where each event is counted. It stays only if it counts some itself. */
void node_events_open(struct node_events *events, const struct counter_list *list, struct events_added *added);
void node_events_close(struct node_events *events);

void node_events_start(struct node_events *events);

/* Gives MAX_COUNTERS values in the order of the list, which are NaN unless they come promptly. */
void node_events_read(struct node_events *events, double *values);

#endif

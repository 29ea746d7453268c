/* What the tables say of a node that stopped giving its figures during the run. */
#ifndef COMMON_TABLES_LOST_NODE_H
#define COMMON_TABLES_LOST_NODE_H

#include "common/tables/share.h"

/* `node` is its last row, and becomes that of a run of `time_s` in which the energy stays at `latest` from `latest_s`.
 * Returns the event that says so, with no node's number. */
struct event_row lost_node_describe(struct node_row *node, const struct share *latest, double latest_s, double time_s);

#endif

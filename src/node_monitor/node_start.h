/* Starts a node's agent, readers and counters for the members of its run. */
#ifndef NODE_MONITOR_NODE_START_H
#define NODE_MONITOR_NODE_START_H

#include "node_monitor/members.h"
#include "node_monitor/node_rows.h"

/* `begun` has the settings, and gets what is the same for every member. The node's first tables are left unwritten.
 * Returns the node's memory, or NULL, after a message, if the node can't be measured. */
struct node_shm *node_start(struct members *members, struct node_rows *rows, struct run_begun *begun);

/* Fills in what `begun` has for one member alone. */
void node_start_describe_member(const struct member *member, const struct node_rows *rows, struct run_begun *begun);

/* Whether a member, which may have come late, has GPUs that nobody reads. */
bool node_start_misses_devices(const struct member *member);

#endif

/* Starts a node's agent, readers and counters for the members of its run. */
#ifndef NODE_MONITOR_NODE_START_H
#define NODE_MONITOR_NODE_START_H

#include "node_monitor/members.h"
#include "node_monitor/node_rows.h"

/* Starts the helpers for the members that are joining, and waits for the opening round of tables, which goes into
 * `rows->unwritten`. The caller has set `begun->settings`; the memory's address and the PAPI events are filled in.
 * Returns the node's shared memory, or NULL, after a message, if the node can't be measured. */
struct node_shm *node_start(struct members *members, struct node_rows *rows, struct run_begun *begun);

/* Fills in the fields of `begun` that differ from member to member. node_start must have succeeded. */
void node_start_describe_member(const struct member *member, const struct node_rows *rows, struct run_begun *begun);

/* Whether a member, which may have come late, has GPUs that no reader was started for. */
bool node_start_misses_devices(const struct member *member);

#endif

/* Lists one node's tables for a round. */
#ifndef AGENT_NODE_TABLES_H
#define AGENT_NODE_TABLES_H

#include "agent/agent.h"

/* Puts the round's tables in the sink, except /nodes and /sensors: their rows go in `node` and in `sensors`, which
 * has room for every sensor. ROUND_DETAILS leaves those two untouched. ROUND_FINAL uses up the ranks' sums. */
void node_tables_list(struct agent *agent, const struct table_request *request, const struct row_sink *sink,
                      struct node_row *node, struct sensor_row *sensors);

#endif

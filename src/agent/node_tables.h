/* One node's tables, for any round of the merge. */
#ifndef AGENT_NODE_TABLES_H
#define AGENT_NODE_TABLES_H

#include "agent/agent.h"

/* Puts the round's tables in the sink, but for two: it fills in the node's row, and a row for each sensor. */
void node_tables_list(struct agent *agent, const struct table_request *request, const struct row_sink *sink,
                      struct node_row *node, struct sensor_row *sensors);

#endif

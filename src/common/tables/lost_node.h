/* What the tables say of a node that stopped reporting during the run. */
#ifndef COMMON_TABLES_LOST_NODE_H
#define COMMON_TABLES_LOST_NODE_H

#include "common/tables/contribution.h"

/* Updates `node`, the node's last known row, for a run that lasted `time_s`. The node's energy stays at `latest`, which
 * was measured at `latest_s`. Returns the row of /events that records the loss; the caller sets its `node`. */
struct event_row lost_node_describe(struct node_row *node, const struct contribution *latest, double latest_s,
                                    double time_s);

#endif

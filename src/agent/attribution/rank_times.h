/* How the time of a node's ranks went: on work in each region, on waits, and in the queue for a CPU. Call these after
 * attribution_finish. */
#ifndef AGENT_ATTRIBUTION_RANK_TIMES_H
#define AGENT_ATTRIBUTION_RANK_TIMES_H

#include "agent/attribution/attached_logs.h"
#include "common/tables/table_sums.h"

/* Adds each rank's time in each region, and outside any, to the sums' `region_ranks`. */
void rank_times_add_regions(const struct attached_logs *logs, struct table_sums *sums);

/* Puts the node's rows of /ranks. Past `most_rows`, which is 2 or more, a row stands for several ranks that worked
 * about as long, and only the rank that worked longest keeps a row of its own. */
void rank_times_list(const struct attached_logs *logs, int32_t node, size_t most_rows, const struct row_sink *sink);

/* The node's row of /overhead, without the helpers' time. */
struct overhead_row rank_times_overhead(const struct node_shm *shm, int32_t node);

#endif

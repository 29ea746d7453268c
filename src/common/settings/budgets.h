/* How much detail a node or a thread keeps, so that the file stays small on any number of nodes. */
#ifndef COMMON_SETTINGS_BUDGETS_H
#define COMMON_SETTINGS_BUDGETS_H

#include "common/settings/settings.h"

bool timeline_names_nodes(const struct timeline_options *timeline);
bool timeline_keeps_detail(const struct timeline_options *timeline, const char *host, int node_index);

/* Timeline samples for each of a job's sensors, outside the detailed stretch and inside it. */
size_t budget_samples(const struct timeline_options *timeline, int64_t sensors);
size_t budget_detail_samples(const struct timeline_options *timeline, int64_t sensors, int64_t detail_sensors);

/* Visits for each thread of a rank. `detail_ranks` is how many of the job's ranks keep detail. */
size_t budget_visits(const struct timeline_options *timeline, int rank, int ranks, bool keeps_detail,
                     int64_t detail_ranks);

/* Whether a node keeps windows for the phase fit. A few do, spread over the job: see window_nodes.h. */
bool budget_keeps_windows(int node_index, int nodes);

/* Whether a checkpoint is due at this age of the run. If so, `last` becomes that age. `work` is the time that the last
 * checkpoint took. */
bool budget_checkpoint_is_due(int64_t *last, int64_t age, int nodes, int64_t work);

#endif

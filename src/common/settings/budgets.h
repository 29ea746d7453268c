/* How much detail a node or a thread keeps, so that the file stays small on any number of nodes. */
#ifndef COMMON_SETTINGS_BUDGETS_H
#define COMMON_SETTINGS_BUDGETS_H

#include "common/settings/settings.h"

/* Whether PM_MPI_TIMELINE_NODES lists particular nodes, rather than none or "all". */
bool timeline_names_nodes(const struct timeline_options *timeline);

/* Whether a node keeps a detailed timeline: it is listed, or none is listed and PM_MPI_TIMELINE_WINDOW is set. */
bool timeline_keeps_detail(const struct timeline_options *timeline, const char *host, int node_index);

/* How many timeline samples each sensor keeps, ordinarily and in a detailed timeline. `sensors` is how many the job
 * has, and `detail_sensors` how many of those keep detail. */
size_t budget_samples(const struct timeline_options *timeline, int64_t sensors);
size_t budget_detail_samples(const struct timeline_options *timeline, int64_t sensors, int64_t detail_sensors);

/* How many visits each thread of a rank keeps, which may be 0. `detail_ranks` is how many of the job's ranks keep
 * detail. */
size_t budget_visits(const struct timeline_options *timeline, int rank, int ranks, bool keeps_detail,
                     int64_t detail_ranks);

/* Whether a node keeps windows for the phase fit. A few do, spread over the job: see window_nodes.h. */
bool budget_keeps_windows(int node_index, int nodes);

/* Whether a checkpoint is due when the run has lasted `age`. *last is the run's age at the last checkpoint, or 0, and
 * becomes `age` if one is due. `work` is the time that the last checkpoint took. */
bool budget_checkpoint_is_due(int64_t *last, int64_t age, int nodes, int64_t work);

/* The run's age at which that will next be true. */
int64_t budget_next_checkpoint(int64_t last, int nodes, int64_t work);

#endif

/* Lists a node's rows of /timeline, /region_visits, /fit_updates and /fit_stretches. Rows have the node's own sensor
 * numbers and the keys of paths and sites; the writer turns these into the file's row numbers. */
#ifndef AGENT_ATTRIBUTION_DETAIL_TABLES_H
#define AGENT_ATTRIBUTION_DETAIL_TABLES_H

#include "agent/attribution/attribution.h"
#include "common/protocol/messages.h"

struct detail_view {
    const struct attribution *attribution;
    struct clock_map clock; /* from the node's times to the job's */
    int32_t node;
    const struct row_sink *sink; /* takes the rows, one at a time */
};

/* With `most_cells` 0, lists every cell. Otherwise merges each section of a timeline into at most that many rows,
 * and leaves out the meters that don't count. */
void detail_list_timeline(const struct detail_view *view, size_t most_cells);

/* Lists the visits in the attached logs, by rank and thread, and then those in `more`. */
void detail_list_visits(const struct detail_view *view, const struct visit_row *more, size_t more_count);

/* Lists the updates and stretches of every window that was kept. Their times stay on the node's clock. */
void detail_list_windows(const struct detail_view *view);

#endif

/* A node's rows of /timeline, /region_visits, /fit_updates and /fit_stretches. Sensors have the node's own numbers. */
#ifndef AGENT_ATTRIBUTION_DETAIL_TABLES_H
#define AGENT_ATTRIBUTION_DETAIL_TABLES_H

#include "agent/attribution/attribution.h"
#include "common/protocol/messages.h"

struct detail_view {
    const struct attribution *attribution;
    struct clock_map clock;
    int32_t node;
    const struct row_sink *sink;
};

/* `most_cells` is 0 for all. Otherwise cells are merged to fit, and meters that don't count are left out. */
void detail_list_timeline(const struct detail_view *view, size_t most_cells);

/* Those of the attached logs, then the given ones. */
void detail_list_visits(const struct detail_view *view, const struct visit_row *more, size_t more_count);

void detail_list_windows(const struct detail_view *view);

#endif

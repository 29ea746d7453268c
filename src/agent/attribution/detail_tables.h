/* The finished attributions of all nodes, as /timeline, /fit_updates and /fit_stretches. */
#ifndef AGENT_ATTRIBUTION_DETAIL_TABLES_H
#define AGENT_ATTRIBUTION_DETAIL_TABLES_H

#include "agent/attribution/region_energy.h"
#include "library/mpi/clocks.h"
#include "shm/phase_log.h"

struct timeline_view {
    const struct attribution *attribution;
    const struct clock_map *clock;
    int32_t node, first_sensor;
    size_t most_cells; /* 0 for all. Otherwise cells are merged to fit, and meters that don't count are left out */
};

void timeline_list(const struct timeline_view *view, void (*take)(void *context, const struct timeline_row *row),
                   void *context);

struct detail_tables {
    const struct topology *topology;
    const struct attribution *attribution;
    const struct clock_map *clock;
    const struct phase_log *phases;
    const struct region_sums *regions;
    struct writer *writer;
    int32_t first_sensor; /* this node's, in /sensors */
};

/* Collective over monitors. */
void detail_tables_write(const struct detail_tables *tables);

#endif

#include "common/tables/lost_node.h"

#include <string.h>

struct event_row lost_node_describe(struct node_row *node, const struct contribution *latest, double latest_s,
                                    double time_s)
{
    const bool was_measured = !isnan(latest->measures.energy_j[COMPONENT_TOTAL]);
    const double known_s = was_measured ? latest_s : 0;
    const double gaps_s = node->time_s > 0 ? (1 - node->coverage) * node->time_s : 0;
    node->has_lost_agent = true;
    node->time_s = time_s;
    node->coverage = known_s > gaps_s ? (known_s - gaps_s) / time_s : 0;
    node->flags |= was_measured ? PM_MPI_FLAG_GAP : PM_MPI_FLAG_NO_METER;
    memcpy(node->energy_j, latest->measures.energy_j, sizeof node->energy_j);
    return (struct event_row){.flags = PM_MPI_FLAG_GAP,
                              .source = LOST_AGENT_SOURCE,
                              .name = "agent",
                              .start_s = known_s,
                              .end_s = time_s,
                              .affected_s = time_s - known_s,
                              .value = NAN};
}

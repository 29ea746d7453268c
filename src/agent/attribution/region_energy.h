/* Shares a node's energy among its regions. */
#ifndef AGENT_ATTRIBUTION_REGION_ENERGY_H
#define AGENT_ATTRIBUTION_REGION_ENERGY_H

#include "agent/attribution/attribution.h"

/* Adds the node's paths, regions and their meters to the sums, which may already hold the times of threads whose logs
 * are not attached. While the run lasts, times are those that the logs' rings have shown. */
void region_energy_list(const struct attribution *attribution, struct table_sums *sums);

#endif

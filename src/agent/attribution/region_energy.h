/* Shares a node's energy among its regions. */
#ifndef AGENT_ATTRIBUTION_REGION_ENERGY_H
#define AGENT_ATTRIBUTION_REGION_ENERGY_H

#include "agent/attribution/attribution.h"

/* Adds the node's paths, its regions and their energy by meter to `sums`, which may already hold the times of
 * threads whose logs are not attached. Until the run has finished, times are those that the logs' rings have shown.
 * Adds nothing before the first slice, and sets `sums->paths.lost` if there is no memory for the energies. */
void region_energy_list(const struct attribution *attribution, struct table_sums *sums);

#endif

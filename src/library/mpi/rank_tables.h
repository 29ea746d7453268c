/* Collects, at close, what only each rank knows of its regions: its errors, and the logs that its node's agent could
 * not attach. */
#ifndef LIBRARY_MPI_RANK_TABLES_H
#define LIBRARY_MPI_RANK_TABLES_H

#include "common/helpers/agent_link.h"
#include "library/mpi/topology.h"

/* Prints each kind of region error once for the job, and sends the rows of unattached logs to each node's agent.
 * Collective, after regions_stop and agent_link_end. `agent` is NULL except on monitor ranks. Returns whether any rank
 * has had regions. */
bool rank_tables_collect(const struct topology *topology, struct agent_link *agent);

#endif

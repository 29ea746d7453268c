/* What only each rank knows of its regions at close: its mistakes, and the logs that its node's agent could not attach.
 */
#ifndef LIBRARY_MPI_RANK_TABLES_H
#define LIBRARY_MPI_RANK_TABLES_H

#include "common/helpers/agent_link.h"
#include "library/mpi/topology.h"

/* Collective, after regions have stopped and the agents have ended. Monitors give their agent, and others NULL.
 * Returns whether any rank has had regions. */
bool rank_tables_collect(const struct topology *topology, struct agent_link *agent);

#endif

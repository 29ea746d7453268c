/* What the ranks of a node set up together at open: their shared memory, their readers, and the agent. */
#ifndef LIBRARY_MPI_NODE_SETUP_H
#define LIBRARY_MPI_NODE_SETUP_H

#include "common/helpers/agent_link.h"
#include "common/helpers/readers.h"
#include "common/shm/node_shm.h"
#include "library/mpi/topology.h"

struct node_setup {
    struct node_shm *shm; /* private memory on a rank that can't reach its monitor rank's */
    struct segment_address address;
    bool is_creator;
    struct readers readers;
};

/* Collective over the node. `agent` is the link to open on the monitor rank, and NULL on others. `detail_nodes` is how
 * many nodes keep a detailed timeline. False if out of memory; the link and the setup must be closed all the same. */
bool node_setup_open(struct node_setup *setup, const struct topology *topology, const struct settings *settings,
                     int64_t detail_nodes, struct agent_link *agent);

/* Stops this rank's readers, and unmaps the shared memory unless `is_in_use` says that a thread may still write in
 * it. */
void node_setup_close(struct node_setup *setup, bool is_in_use);

#endif

/* What the ranks of a node set up together at open: their shared memory, their readers, and the agent. */
#ifndef LIBRARY_MPI_NODE_SETUP_H
#define LIBRARY_MPI_NODE_SETUP_H

#include "common/helpers/agent_link.h"
#include "common/helpers/readers.h"
#include "common/shm/node_shm.h"
#include "library/mpi/topology.h"

struct node_setup {
    struct node_shm *shm; /* private on a rank that can't reach its monitor's */
    struct segment_address address;
    bool is_creator;
    struct readers readers;
};

/* Collective over the node. A monitor gives the link to open, and others NULL. False if out of memory; the link and
 * the setup must be closed all the same. */
bool node_setup_open(struct node_setup *setup, const struct topology *topology, const struct settings *settings,
                     int64_t detail_nodes, struct agent_link *agent);

/* The memory stays mapped if a thread may still be using it. */
void node_setup_close(struct node_setup *setup, bool is_in_use);

#endif

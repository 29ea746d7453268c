/* Who shares a node, and who monitors it. Rank 0 is always the first monitor. */
#ifndef LIBRARY_MPI_TOPOLOGY_H
#define LIBRARY_MPI_TOPOLOGY_H

#include "common/tables/schema.h"

#include <mpi.h>

struct topology {
    MPI_Comm all;      /* a copy of the caller's */
    MPI_Comm node;     /* its rank 0 is the monitor */
    MPI_Comm monitors; /* MPI_COMM_NULL on other ranks */
    /* Collectives that are under way at once need a communicator each. This is null unless it was asked for. */
    MPI_Comm all_for_counters;
    int rank, ranks;
    int node_rank, node_ranks;
    int node_index, nodes;
    char host[HOST_SIZE];
};

/* Collective. False on all ranks if MPI has no communicators to spare; only `rank` is then set. */
bool topology_create(struct topology *topology, MPI_Comm comm, bool has_counters);
void topology_destroy(struct topology *topology);

static inline bool topology_is_monitor(const struct topology *topology)
{
    return topology->node_rank == 0;
}

#endif

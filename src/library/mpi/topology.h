/* A run's communicators: which ranks share a node, and which is each node's monitor rank. Rank 0 is always the monitor
 * rank of node 0. */
#ifndef LIBRARY_MPI_TOPOLOGY_H
#define LIBRARY_MPI_TOPOLOGY_H

#include "common/settings/gpu_devices.h"
#include "common/tables/second_host.h"

#include <mpi.h>

struct topology {
    MPI_Comm all;      /* a copy of the caller's */
    MPI_Comm node;     /* its rank 0 is the monitor rank */
    MPI_Comm monitors; /* MPI_COMM_NULL on other ranks */
    /* A second copy, because the counters' collectives overlap those on `all`. MPI_COMM_NULL without `has_counters`. */
    MPI_Comm all_for_counters;
    int rank, ranks;
    int node_rank, node_ranks;
    int node_index, nodes;
    char host[HOST_SIZE];
    struct gpu_view gpu_view;       /* of this rank */
    uint64_t node_gpu_devices;      /* of all the node's ranks */
    struct second_host second_host; /* on a monitor rank */
};

/* Collective on `comm`. The new communicators catch their errors (errors.h). False on all ranks if MPI has no
 * communicators to spare; `rank` is still set, and there is nothing to destroy. */
bool topology_create(struct topology *topology, MPI_Comm comm, bool has_counters);
void topology_destroy(struct topology *topology);

static inline bool topology_is_monitor(const struct topology *topology)
{
    return topology->node_rank == 0;
}

#endif

#include "library/mpi/topology.h"

#include "base/text.h"
#include "library/mpi/placement.h"

#include <string.h>
#include <unistd.h>

/* The boot id tells apart machines that were all left with one name. */
struct identity {
    char host[256];
    char boot_id[40];
};

static int hash_of(const struct identity *identity)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < sizeof *identity; i++)
        hash = (hash ^ ((const unsigned char *)identity)[i]) * 16777619U;
    return (int)(hash >> 1);
}

/* MPI may split one host into several "nodes". Returns the lowest rank among the candidates on this host.
 * Sorting by a hash first spares every candidate a list of all the names. */
static int first_on_host(MPI_Comm candidates, const struct identity *own, int rank)
{
    MPI_Comm alike;
    int size, first = rank;
    PMPI_Comm_split(candidates, hash_of(own), 0, &alike);
    PMPI_Comm_size(alike, &size);
    for (int i = 0; i < size; i++) {
        struct {
            struct identity identity;
            int rank;
        } other = {*own, rank};
        PMPI_Bcast(&other, sizeof other, MPI_BYTE, i, alike);
        if (other.rank < first && memcmp(&other.identity, own, sizeof *own) == 0)
            first = other.rank;
    }
    PMPI_Comm_free(&alike);
    return first;
}

static int elect_monitor(const struct topology *topology, const struct identity *identity)
{
    MPI_Comm shared, candidates;
    int shared_rank, monitor = 0;
    PMPI_Comm_split_type(topology->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    PMPI_Comm_rank(shared, &shared_rank);
    PMPI_Comm_split(topology->all, shared_rank == 0 ? 0 : MPI_UNDEFINED, 0, &candidates);
    if (shared_rank == 0) {
        monitor = first_on_host(candidates, identity, topology->rank);
        PMPI_Comm_free(&candidates);
    }
    PMPI_Bcast(&monitor, 1, MPI_INT, 0, shared);
    PMPI_Comm_free(&shared);
    return monitor;
}

void topology_create(struct topology *topology, MPI_Comm comm)
{
    struct identity identity = {0};
    gethostname(identity.host, sizeof identity.host - 1);
    sysfs_text(identity.boot_id, sizeof identity.boot_id, "/proc/sys/kernel/random/boot_id");
    *topology = (struct topology){0};
    text_copy(topology->host, sizeof topology->host, identity.host);

    /* Unlike a duplicate, a split runs none of the application's attribute callbacks. */
    PMPI_Comm_split(comm, 0, 0, &topology->all);
    PMPI_Comm_rank(topology->all, &topology->rank);
    PMPI_Comm_size(topology->all, &topology->ranks);
    PMPI_Comm_split(topology->all, elect_monitor(topology, &identity), 0, &topology->node);
    PMPI_Comm_rank(topology->node, &topology->node_rank);
    PMPI_Comm_size(topology->node, &topology->node_ranks);
    PMPI_Comm_split(topology->all, topology_is_monitor(topology) ? 0 : MPI_UNDEFINED, 0, &topology->monitors);
    int place[2] = {0};
    if (topology_is_monitor(topology)) {
        PMPI_Comm_rank(topology->monitors, &place[0]);
        PMPI_Comm_size(topology->monitors, &place[1]);
    }
    PMPI_Bcast(place, 2, MPI_INT, 0, topology->node);
    topology->node_index = place[0];
    topology->nodes = place[1];
    topology->cpus_allowed = placement_find(&topology->place, topology->node);
}

void topology_destroy(struct topology *topology)
{
    if (topology->monitors != MPI_COMM_NULL)
        PMPI_Comm_free(&topology->monitors);
    PMPI_Comm_free(&topology->node);
    PMPI_Comm_free(&topology->all);
}

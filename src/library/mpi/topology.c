#include "library/mpi/topology.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/tables/placement.h"
#include "library/mpi/errors.h"

#include <string.h>
#include <unistd.h>

/* The boot id tells apart machines that were all left with one name. */
struct host_identity {
    char host[256];
    char boot_id[40];
};

static int hash_of(const struct host_identity *identity)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < sizeof *identity; i++)
        hash = (hash ^ ((const unsigned char *)identity)[i]) * 16777619U;
    return (int)(hash >> 1);
}

static MPI_Comm split(MPI_Comm comm, int colour)
{
    MPI_Comm result;
    return CALL_SUCCEEDS(PMPI_Comm_split(comm, colour, 0, &result)) ? result : MPI_COMM_NULL;
}

/* MPI may split one host into several shared-memory groups, each with a candidate for monitor rank. Returns the lowest
 * rank among the candidates on this host. Splitting by a hash first spares every candidate a list of all the hosts'
 * names. */
static int first_on_host(MPI_Comm candidates, const struct host_identity *own, int rank)
{
    MPI_Comm same_hash = split(candidates, hash_of(own));
    int size, first = rank;
    if (same_hash == MPI_COMM_NULL)
        return rank;
    PMPI_Comm_size(same_hash, &size);
    for (int i = 0; i < size; i++) {
        struct {
            struct host_identity identity;
            int rank;
        } other = {*own, rank};
        PMPI_Bcast(&other, sizeof other, MPI_BYTE, i, same_hash);
        if (other.rank < first && memcmp(&other.identity, own, sizeof *own) == 0)
            first = other.rank;
    }
    PMPI_Comm_free(&same_hash);
    return first;
}

/* Collective. A call on a smaller communicator fails only on its members, so after each such call all ranks agree on
 * whether any has failed. */
static bool all_succeeded(const struct topology *topology)
{
    int has_failed = mpi_has_failed;
    PMPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_MAX, topology->all);
    return !has_failed;
}

static void free_if_made(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL)
        PMPI_Comm_free(comm);
}

/* Collective. Returns this node's monitor rank, which means nothing if a call has failed. */
static int elect_monitor(const struct topology *topology, const struct host_identity *identity)
{
    MPI_Comm shared;
    int shared_rank, monitor = 0;
    if (!CALL_SUCCEEDS(PMPI_Comm_split_type(topology->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared)))
        shared = MPI_COMM_NULL;
    if (all_succeeded(topology)) {
        PMPI_Comm_rank(shared, &shared_rank);
        MPI_Comm candidates = split(topology->all, shared_rank == 0 ? 0 : MPI_UNDEFINED);
        if (all_succeeded(topology) && shared_rank == 0)
            monitor = first_on_host(candidates, identity, topology->rank);
        free_if_made(&candidates);
        PMPI_Bcast(&monitor, 1, MPI_INT, 0, shared);
    }
    free_if_made(&shared);
    return monitor;
}

/* Collective on the monitor ranks. Finds the earlier nodes that are this machine under other host names. */
static void find_earlier_hosts(struct topology *topology)
{
    struct machine {
        int64_t id;
        uint64_t gpu_devices;
        char host[HOST_SIZE];
    } own = {.id = placement_machine_id(), .gpu_devices = topology->node_gpu_devices};
    memcpy(own.host, topology->host, sizeof own.host);
    MPI_Comm same_hash = split(topology->monitors, own.id ? (int)(own.id % INT32_MAX) : MPI_UNDEFINED);
    if (same_hash == MPI_COMM_NULL)
        return;
    int size, place;
    PMPI_Comm_size(same_hash, &size);
    PMPI_Comm_rank(same_hash, &place);
    for (int i = 0; i < size - 1; i++) {
        struct machine other = own;
        PMPI_Bcast(&other, sizeof other, MPI_BYTE, i, same_hash);
        if (i < place && other.id == own.id)
            second_host_add_earlier(&topology->second_host, other.host, other.gpu_devices);
    }
    PMPI_Comm_free(&same_hash);
}

static bool split_into_nodes(struct topology *topology, const struct host_identity *identity, bool has_counters)
{
    topology->node = split(topology->all, elect_monitor(topology, identity));
    if (!all_succeeded(topology))
        return false;
    PMPI_Comm_rank(topology->node, &topology->node_rank);
    PMPI_Comm_size(topology->node, &topology->node_ranks);
    topology->monitors = split(topology->all, topology_is_monitor(topology) ? 0 : MPI_UNDEFINED);
    topology->gpu_view = gpu_view_of_process();
    PMPI_Allreduce(&topology->gpu_view.devices, &topology->node_gpu_devices, 1, MPI_UINT64_T, MPI_BOR, topology->node);
    if (!all_succeeded(topology))
        return false;
    if (topology_is_monitor(topology))
        find_earlier_hosts(topology);
    if (has_counters)
        topology->all_for_counters = split(topology->all, 0);
    return all_succeeded(topology);
}

bool topology_create(struct topology *topology, MPI_Comm comm, bool has_counters)
{
    struct host_identity identity = {0};
    gethostname(identity.host, sizeof identity.host - 1);
    sysfs_text(identity.boot_id, sizeof identity.boot_id, "/proc/sys/kernel/random/boot_id");

    *topology = (struct topology){.node = MPI_COMM_NULL, .monitors = MPI_COMM_NULL, .all_for_counters = MPI_COMM_NULL};
    text_copy(topology->host, sizeof topology->host, identity.host);
    PMPI_Comm_rank(comm, &topology->rank);
    PMPI_Comm_size(comm, &topology->ranks);
    /* Unlike a duplicate, a split runs none of the application's attribute callbacks. */
    MPI_Errhandler programs_handler = errors_catch(comm);
    topology->all = split(comm, 0);
    errors_restore(comm, programs_handler);
    if (topology->all == MPI_COMM_NULL || !split_into_nodes(topology, &identity, has_counters)) {
        topology_destroy(topology);
        return false;
    }

    int place[2] = {0};
    if (topology_is_monitor(topology)) {
        PMPI_Comm_rank(topology->monitors, &place[0]);
        PMPI_Comm_size(topology->monitors, &place[1]);
    }
    PMPI_Bcast(place, 2, MPI_INT, 0, topology->node);
    topology->node_index = place[0];
    topology->nodes = place[1];
    return true;
}

void topology_destroy(struct topology *topology)
{
    free_if_made(&topology->all_for_counters);
    free_if_made(&topology->monitors);
    free_if_made(&topology->node);
    free_if_made(&topology->all);
}

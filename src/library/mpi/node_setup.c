#include "library/mpi/node_setup.h"

#include "common/base/text.h"
#include "common/tables/placement.h"

#include <sys/stat.h>
#include <unistd.h>

/* A view is a distinct set of GPUs that ranks can reach. Each view has up to two readers, and an agent takes 64. */
enum { MOST_VIEWS = 31 };

/* Collective. True on the first rank of each distinct view of the node's GPUs. */
static bool is_first_with_view(const struct topology *topology, int view)
{
    bool is_first = false;
    for (int i = 0; i < MOST_VIEWS; i++) {
        /* Finds the lowest rank whose view is not yet taken (high half), and that view (low half). */
        uint64_t first = view < 0 ? INT64_MAX : (uint64_t)topology->node_rank << 32 | (uint64_t)view;
        PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_UINT64_T, MPI_MIN, topology->node);
        if (first == INT64_MAX)
            break;
        is_first |= first >> 32 == (uint64_t)topology->node_rank;
        if ((uint32_t)first == (uint32_t)view)
            view = -1;
    }
    return is_first;
}

/* Collective on the node. Tells the agent of the ranks' processes. `agent` is NULL on all ranks but the monitor rank,
 * and also there if the link could not be opened. */
static void list_processes(const struct topology *topology, struct agent_link *agent)
{
    static struct process {
        uint64_t namespace, pid;
    } all[MAX_JOB_PROCESSES];
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    const struct process own = {.namespace = namespace.st_ino, .pid = (uint64_t)getpid()};
    const bool fit = topology->node_ranks <= MAX_JOB_PROCESSES;
    if (fit)
        PMPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, topology->node);
    for (int i = 0; agent && i < topology->node_ranks; i++)
        agent_link_add_process(agent, fit && all[i].namespace == own.namespace ? (pid_t)all[i].pid : 0);
}

bool node_setup_open(struct node_setup *setup, const struct topology *topology, const struct settings *settings,
                     int64_t detail_nodes, struct agent_link *agent)
{
    struct {
        struct segment_address shm;
        struct reader_address readers;
    } addresses = {0};
    *setup = (struct node_setup){.is_creator = agent != NULL};
    const int listener = agent ? readers_listen(&addresses.readers) : 0;
    if (agent)
        setup->shm = node_shm_create(&addresses.shm);
    PMPI_Bcast(&addresses, sizeof addresses, MPI_BYTE, 0, topology->node);
    setup->address = addresses.shm;
    if (!agent && !(setup->shm = segment_attach(&setup->address)))
        setup->shm = segment_create_private(sizeof *setup->shm, &setup->address);
    const bool is_first = is_first_with_view(topology, topology->gpu_view.key);
    const bool lacks_reader =
        is_first && !readers_start(&setup->readers, &addresses.readers, &settings->sources, topology->node_rank);

    /* The monitor rank leaves this reduction only when every rank has connected its readers. */
    struct {
        struct affinity affinity;
        bool has_unread_devices;
    } own = {affinity_of_rank(topology->node_rank), lacks_reader && topology->gpu_view.devices != 0}, all;
    PMPI_Reduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, 0, topology->node);
    if (!agent) {
        list_processes(topology, NULL);
        return setup->shm != NULL;
    }

    static struct agent_start start;
    start = (struct agent_start){
        .node_shm = setup->address,
        .settings = *settings,
        .job = {.node_index = topology->node_index, .nodes = topology->nodes, .detail_nodes = detail_nodes},
        .node = placement_describe_node(&all.affinity, topology->rank, topology->node_ranks)};
    start.node.gpu_devices = topology->node_gpu_devices;
    if (all.has_unread_devices)
        text_copy(start.node.problem, sizeof start.node.problem,
                  "a rank with GPUs of its own could not start a reader for them. The ranks of a node must share a "
                  "network namespace");
    const bool is_open = agent_link_open(agent, &start, listener);
    if (listener)
        close(listener);
    agent->second_host = topology->second_host;
    list_processes(topology, is_open ? agent : NULL);
    return is_open && setup->shm;
}

void node_setup_close(struct node_setup *setup, bool is_in_use)
{
    readers_stop(&setup->readers);
    if (!is_in_use && setup->is_creator)
        segment_destroy(setup->shm, &setup->address);
    else if (!is_in_use)
        segment_detach(setup->shm, &setup->address);
}

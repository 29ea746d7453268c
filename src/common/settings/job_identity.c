#include "common/settings/job_identity.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/settings/batch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_RANKS = 1 << 26 };

/* The names of each launcher's variables. A launcher is in use if `detected_by` is set, and its `ids` make up the
 * job's key. A launcher that can run inside another's job is listed before that other. */
static const struct launcher {
    const char *detected_by, *ids[4], *rank, *ranks, *node_ranks, *nodes, *node_index;
} launchers[] = {
    {.detected_by = "OMPI_COMM_WORLD_SIZE",
     .ids = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"},
     .rank = "OMPI_COMM_WORLD_RANK",
     .ranks = "OMPI_COMM_WORLD_SIZE",
     .node_ranks = "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {.detected_by = "MPI_LOCALNRANKS",
     .ids = {"I_MPI_HYDRA_UUID"},
     .rank = "PMI_RANK",
     .ranks = "PMI_SIZE",
     .node_ranks = "MPI_LOCALNRANKS"},
    {.detected_by = "MV2_COMM_WORLD_SIZE",
     .ids = {"MPIRUN_ID"},
     .rank = "MV2_COMM_WORLD_RANK",
     .ranks = "MV2_COMM_WORLD_SIZE",
     .node_ranks = "MV2_COMM_WORLD_LOCAL_SIZE"},
    {.detected_by = "PALS_RANKID",
     .ids = {"PALS_APID"},
     .rank = "PALS_RANKID",
     .ranks = "PMI_SIZE",
     .node_ranks = "PALS_LOCAL_SIZE",
     .node_index = "PALS_NODEID"},
    {.detected_by = "ALPS_APP_PE", .ids = {"ALPS_APP_ID"}, .rank = "ALPS_APP_PE"},
    {.detected_by = "FLUX_TASK_RANK",
     .ids = {"FLUX_JOB_ID"},
     .rank = "FLUX_TASK_RANK",
     .ranks = "FLUX_JOB_SIZE",
     .nodes = "FLUX_JOB_NNODES"},
    {.detected_by = "SLURM_STEP_NUM_TASKS",
     .ids = {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     .rank = "SLURM_PROCID",
     .ranks = "SLURM_STEP_NUM_TASKS",
     .node_ranks = "SLURM_STEP_TASKS_PER_NODE",
     .nodes = "SLURM_STEP_NUM_NODES",
     .node_index = "SLURM_NODEID"},
    {.detected_by = "PMIX_RANK", .ids = {"PMIX_NAMESPACE"}, .rank = "PMIX_RANK"},
};

static const char *value_of(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

static int32_t read_count(const char *text, char **end)
{
    return (int32_t)clamp_i64(strtoll(text, end, 10), 0, MOST_RANKS);
}

static int32_t number_of(const char *name)
{
    return read_count(value_of(name), NULL);
}

int32_t job_identity_count_at(const char *list, int32_t index)
{
    for (char *end; *list; list = end + 1) {
        const int32_t count = read_count(list, &end);
        const int32_t repeats = strncmp(end, "(x", 2) == 0 ? read_count(end + 2, &end) : 1;
        if (index < repeats)
            return count;
        index -= repeats;
        if (!(end = strchr(end, ',')))
            break;
    }
    return 0;
}

/* Adds Hydra's control port to the key. MPICH's Hydra has no variable that names a job, but the command line of each of
 * its proxies says where the job's mpiexec listens. */
static uint64_t add_control_port(uint64_t key)
{
    struct ucred proxy;
    char path[32], words[1024] = "";
    if (!getenv("PMI_FD") ||
        getsockopt(number_of("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &(socklen_t){sizeof proxy}) != 0)
        return key;
    text_format(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return key;
    const ssize_t length = read(fd, words, sizeof words - 2);
    close(fd);
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        if (strcmp(word, "--control-port") == 0)
            return text_hash(key, word + strlen(word) + 1);
    return key;
}

static struct job_identity read_launcher(const struct launcher *launcher)
{
    const char *node_ranks = value_of(launcher->node_ranks);
    struct job_identity job = {.key = add_control_port(text_hash(1, launcher->detected_by)),
                               .rank = number_of(launcher->rank),
                               .ranks = number_of(launcher->ranks),
                               .nodes = number_of(launcher->nodes),
                               .node_index = number_of(launcher->node_index)};
    for (size_t i = 0; i < COUNT_OF(launcher->ids); i++)
        job.key = text_hash(job.key, value_of(launcher->ids[i])) | 1;
    job.node_ranks = job_identity_count_at(node_ranks, strpbrk(node_ranks, ",(") ? job.node_index : 0);

    int32_t per_node = job.node_ranks;
    if (per_node <= 0)
        per_node = job.nodes > 0 ? job.ranks / job.nodes : 1;
    if (job.nodes == 0)
        job.nodes = (job.ranks + per_node - 1) / per_node;
    if (!launcher->node_index)
        job.node_index = job.rank / (int32_t)max_i64(1, per_node);
    job.nodes = (int32_t)max_i64(job.nodes, job.node_index + 1);
    return job;
}

/* Slurm gives the shell of an allocation the allocation's task count, and a job step id so high that read_count clamps
 * it to MOST_RANKS. */
static bool is_allocation_shell(const struct launcher *launcher)
{
    return text_after(launcher->detected_by, "SLURM_") && number_of("SLURM_STEP_ID") == MOST_RANKS;
}

struct job_identity job_identity_find(void)
{
    struct job_identity job = {.ranks = 1, .node_ranks = 1, .nodes = 1};
    for (const struct launcher *launcher = launchers; !job.key && launcher < launchers + COUNT_OF(launchers);
         launcher++)
        if (getenv(launcher->detected_by) && !is_allocation_shell(launcher))
            job = read_launcher(launcher);
    job.is_spawned = getenv(PARENT_VARIABLE) || getenv("OMPI_PARENT_PORT") || number_of("PMI_SPAWNED");
    if (job.is_spawned)
        job.key = strtoull(value_of(PARENT_VARIABLE), NULL, 16);
    return job;
}

struct job_identity job_identity_of_world(int rank, int ranks)
{
    return (struct job_identity){
        .key = text_hash((uint64_t)ranks, batch_job_id()) | 1, .rank = rank, .ranks = ranks, .nodes = 1};
}

uint64_t job_identity_unique_key(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return text_hash((uint64_t)clock_read(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40, host) | 1;
}

bool job_identity_all_ranks_are_launched(void)
{
    return number_of("OMPI_NUM_APP_CTX") == 1 && strcmp(path_last_name(value_of("OMPI_COMMAND")), "pm-mpi") == 0;
}

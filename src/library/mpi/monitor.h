/* What a monitor rank does with marks. It logs them for its agent, which answers with the node's contribution to each
 * row. The monitor ranks add those up across nodes, and rank 0 writes the rows. */
#ifndef LIBRARY_MPI_MONITOR_H
#define LIBRARY_MPI_MONITOR_H

#include "common/helpers/agent_link.h"
#include "common/output/output.h"
#include "common/shm/latest_energy.h"
#include "library/mpi/batch_reduce.h"
#include "library/mpi/topology.h"

struct monitor {
    /* These two fields and the start of `agent` are all that a mark touches, so they are kept together. */
    int64_t next_service; /* the time from which a mark calls monitor_service */
    uint64_t service_at;  /* so does a mark that takes the log's end to this word, at the latest when the log is full */
    struct agent_link agent;

    struct output *output; /* NULL except on rank 0 */
    struct batch_reduce reduce;
    struct latest_energy *job_energy;
    int64_t next_read, next_wake; /* the earliest times for the next AGENT_READ_NOW and AGENT_WAKE */
    int64_t rows_seen_reduced;    /* as of the last monitor_poll_length */
    int64_t last_reduced_time;    /* about when that number last rose */
    int64_t saved_reads;          /* how many reads of the fast meters marks may still ask for */
    int64_t dropped_below;        /* marks below this were dropped because the log was full */
    bool has_reported_lost_agent;
    bool has_peers; /* the run has other nodes */
};

/* The most marks whose rows are gathered from each node at once, with PM_MPI_PER_NODE. */
int64_t monitor_node_batch(int nodes);

/* `output` is NULL except on rank 0. With `per_node`, each node's own rows go to rank 0 too. The caller opens and
 * closes `monitor->agent`. False if out of memory; the monitor must be destroyed all the same. */
bool monitor_create(struct monitor *monitor, const struct topology *topology, struct output *output, bool per_node);
void monitor_destroy(struct monitor *monitor);

/* Starts the run at `time`, and logs its opening mark. From then on, `job_energy` gets the last row of each batch. */
void monitor_begin(struct monitor *monitor, int64_t time, struct latest_energy *job_energy);

/* Logs a mark. True if monitor_service must be called before the next; that is rare when marks are frequent. */
static inline bool monitor_log(struct monitor *monitor, struct mark mark)
{
    agent_link_log(&monitor->agent, mark);
    return mark.time >= monitor->next_service || monitor->agent.end.word >= monitor->service_at;
}

/* How long the mark just logged may poll for messages. `elapsed` is the time since the mark before. Messages advance
 * only inside MPI calls, and after a long substep the next chance may be far off. So a mark may poll for 0.1% of
 * `elapsed`, or 1% if the file has fallen behind. */
int64_t monitor_poll_length(struct monitor *monitor, int64_t elapsed);

/* Does a mark's pending work: prompts the agent, advances the reduction, polls a batch until the time `poll_until`, and
 * makes room in the log. If the log is full, it may wait 1 s for other nodes. `elapsed` is the time between the last
 * two marks. Returns the mark's status. */
int monitor_service(struct monitor *monitor, int64_t elapsed, int64_t poll_until);

/* Decides which mark asks for the next service. Call it after each. `has_other_work` asks for that to be soon. */
void monitor_plan_service(struct monitor *monitor, bool has_other_work);

/* Advances the reduction without waiting, for a rank that is waiting for something else. */
void monitor_progress(struct monitor *monitor);

/* Waits until all rows are reduced. Collective over monitor ranks, after agent_link_end. */
void monitor_finish(struct monitor *monitor);

#endif

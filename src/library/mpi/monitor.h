/* What a monitor rank does with marks: it logs them for its agent, and reduces the shares that come back. */
#ifndef LIBRARY_MPI_MONITOR_H
#define LIBRARY_MPI_MONITOR_H

#include "common/helpers/agent_link.h"
#include "common/output/output.h"
#include "library/mpi/batch_reduce.h"
#include "library/mpi/topology.h"

struct monitor {
    /* With the start of the link, all that a mark touches. */
    int64_t next_service;
    uint64_t full_at; /* the log is full when its end reaches this word */
    struct agent_link agent;

    struct output *output; /* on rank 0 */
    struct batch_reduce reduce;
    int64_t next_read, next_wake;   /* the agent is asked for neither sooner */
    int64_t done_before, last_done; /* rows that were reduced, and about when the last were */
    int64_t precise_reads;          /* that may still be asked for */
    int64_t given_up_to;            /* marks below this were dropped because the log was full */
    bool has_told_loss, has_peers;
};

/* The most marks whose rows are gathered from each node at once, with PM_MPI_PER_NODE. */
int64_t monitor_node_batch(int nodes);

/* The caller opens the agent's link. False if out of memory; it must be destroyed all the same. */
bool monitor_create(struct monitor *monitor, const struct topology *topology, struct output *output, bool per_node);
void monitor_destroy(struct monitor *monitor);

void monitor_begin(struct monitor *monitor, int64_t time);

/* True if monitor_service must follow. Nearly always false when marks are frequent. */
static inline bool monitor_log(struct monitor *monitor, struct mark mark)
{
    agent_link_log(&monitor->agent, mark);
    return mark.time >= monitor->next_service || monitor->agent.end.word >= monitor->full_at;
}

/* Messages advance only inside MPI calls, and after a long phase the next chance may be far off. So a mark may poll
 * for a small part of the `gap` since the one before, and a larger part if the file has fallen behind. */
int64_t monitor_poll_length(struct monitor *monitor, int64_t gap);

/* `gap` is the time between the last two marks. It polls a round until the given time. Returns a status. */
int monitor_service(struct monitor *monitor, int64_t gap, int64_t poll_until);

/* Keeps the rounds going while the rank waits for something else. */
void monitor_progress(struct monitor *monitor);

/* Collective over monitors, after agent_link_end. Completes the rows. */
void monitor_finish(struct monitor *monitor);

#endif

/* A node's agent: it reads the meters, gives marks their energy, and attributes energy to regions and functions. It
 * has no loop of its own, so that serve_node.c can drive it by messages, and a test in simulated time. For one
 * thread. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "agent/attribution/attribution.h"
#include "agent/mark_resolver.h"
#include "agent/share/cpu_share.h"
#include "common/base/buffer.h"
#include "common/protocol/messages.h"

struct agent {
    struct agent_start start;
    struct agent_shm *shm;
    struct node_meters *meters;
    struct mark_resolver resolver;
    struct attribution *attribution;
    enum { AGENT_WAITING, AGENT_MEASURING, AGENT_ENDING, AGENT_ENDED } stage;
    struct agent_end end;
    int64_t marks_seen;
    struct cpu_share cpu_share;
    bool is_own_gpu[MAX_NODE_SENSORS];

    /* From ranks whose threads' logs are not attached. */
    struct table_sums rank_sums;
    struct buffer rank_visits;
};

/* Attaches the shared memory, and prepares to attribute the energy of `meters`, which must outlast the agent. False
 * if that fails, or if `meters` is NULL. */
bool agent_open(struct agent *agent, const struct agent_start *start, struct node_meters *meters);

/* Starts the run at `time`, on the node's clock. */
void agent_begin(struct agent *agent, int64_t time);

/* Does all the work that is due. Returns the time at which to call again if no message comes first. */
int64_t agent_advance(struct agent *agent, int64_t now);

/* Ends the run, and waits a bounded time for the meters to pass the end. Later calls of agent_advance resolve the
 * marks that are left, and then set `has_ended` in the shared memory. */
void agent_end(struct agent *agent, struct agent_end end);

/* Keeps a copy of a rank's own sums or visits, for the closing rounds. Pieces of other tables are ignored. */
void agent_add_rank_piece(struct agent *agent, const struct piece *piece);

#endif

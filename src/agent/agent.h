/* A node's agent: it reads the meters, gives marks their energy, and attributes energy to regions and functions. It is
 * driven from outside, so that main.c can drive it by messages and a test in simulated time. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "agent/attribution/attribution.h"
#include "agent/resolver.h"
#include "common/base/buffer.h"
#include "common/protocol/messages.h"

struct agent {
    struct agent_start start;
    struct agent_shm *shm;
    struct meter *meter;
    struct resolver resolver;
    struct attribution *attribution;
    enum { AGENT_WAITING, AGENT_MEASURING, AGENT_ENDING, AGENT_ENDED } stage;
    struct agent_end end;
    int64_t marks_seen;

    /* From ranks whose threads' logs are not attached. */
    struct table_sums rank_sums;
    struct buffer rank_visits;
};

/* Attaches the shared memory, and prepares to attribute the meter's energy. False if it can't. */
bool agent_open(struct agent *agent, const struct agent_start *start, struct meter *meter);

void agent_begin(struct agent *agent, int64_t time);

/* Does all the work that is due, and returns when there will be more if no message comes. */
int64_t agent_step(struct agent *agent, int64_t now);

/* Waits for the meters to pass the end. The next steps resolve the marks that are left, and then set `has_ended`. */
void agent_end(struct agent *agent, struct agent_end end);

void agent_add_rank_piece(struct agent *agent, const struct piece *piece);

#endif

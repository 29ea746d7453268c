/* Gives each of a node's marks its share, as soon as the meter has caught up with it and the ring has room. */
#ifndef AGENT_RESOLVER_H
#define AGENT_RESOLVER_H

#include "agent/meter/meter.h"
#include "common/shm/agent_shm.h"

/* Starts as all zeros but for the first four members. */
struct resolver {
    struct meter *meter;
    struct agent_shm *shm;
    bool keeps_details;
    int64_t begin;
    struct mark_cursor cursor; /* marks behind it are resolved, or were released without a share */
    struct span span;
    uint32_t flags; /* since the last resolved mark */
};

/* Resolves marks up to a time, and below number `end`. Returns false if it stopped for lack of room. */
bool resolver_advance(struct resolver *resolver, int64_t end, int64_t horizon);

/* Makes the closing share, which comes after every mark that is resolved. */
void resolver_close(struct resolver *resolver, int64_t time);

#endif

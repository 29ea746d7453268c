/* Resolves a node's marks: reads each mark's energy off the meters' curves, and puts the node's contribution to its
 * row in the ring for the monitor. A mark waits until the meters have passed it and the ring has room. */
#ifndef AGENT_MARK_RESOLVER_H
#define AGENT_MARK_RESOLVER_H

#include "agent/meter/node_meters.h"
#include "common/shm/agent_shm.h"

/* The caller sets the first four members, and zeros the rest. */
struct mark_resolver {
    struct node_meters *meters;
    struct agent_shm *shm;
    bool keeps_details; /* for /node_records */
    int64_t begin;
    struct mark_cursor cursor; /* marks behind it are resolved, or the monitor has released them unresolved */
    struct span span;
    uint32_t flags; /* since the last resolved mark */
};

/* Resolves the marks below number `end` that are no later than `known_until`. Returns false if it stopped because
 * the ring was full. */
bool mark_resolver_advance(struct mark_resolver *resolver, int64_t end, int64_t known_until);

/* Stores the node's contribution to the closing row, at `time`. No mark may be resolved afterwards. */
void mark_resolver_close(struct mark_resolver *resolver, int64_t time);

#endif

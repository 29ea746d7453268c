/* The roles of pm-mpi-agent, besides the node monitor (serve_ranks.h). Each returns when its connection closes. */
#ifndef AGENT_ROLES_H
#define AGENT_ROLES_H

#include "common/protocol/connection.h"

/* A node's agent, for its monitor. */
void serve_node(struct connection *monitor);

/* The reader of one source that uses a library, for an agent. */
void serve_reader(struct connection *agent);

/* The counter of a node's PAPI events, for its monitor. */
void serve_events(struct connection *monitor);

#endif

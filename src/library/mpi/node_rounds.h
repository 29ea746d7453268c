/* A monitor's part in the rounds of node tables: one at open, checkpoints now and then, and two at close. */
#ifndef LIBRARY_MPI_NODE_ROUNDS_H
#define LIBRARY_MPI_NODE_ROUNDS_H

#include "common/helpers/agent_link.h"
#include "common/output/output.h"
#include "library/mpi/table_merge.h"

struct node_rounds {
    struct table_merge merge;
    struct agent_link *agent;
    struct output *output;  /* on rank 0 */
    struct clock_map clock; /* the caller sets it before the final round */
    int64_t next_look, work;
};

/* False if out of memory; it must be destroyed all the same. */
bool node_rounds_create(struct node_rounds *rounds, MPI_Comm monitors, struct agent_link *agent, struct output *output);

/* Starts a checkpoint when one is due, and moves one along. While one is under way, it goes on trying until a time. */
void node_rounds_progress(struct node_rounds *rounds, int64_t now, int64_t poll_until);

#endif

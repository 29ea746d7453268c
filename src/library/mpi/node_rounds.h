/* A monitor rank's side of the rounds that take the nodes' tables from their agents to the writer. This module starts
 * the checkpoints. The caller runs the round at open and the two at close, with table_merge_run on `merge`. */
#ifndef LIBRARY_MPI_NODE_ROUNDS_H
#define LIBRARY_MPI_NODE_ROUNDS_H

#include "common/helpers/agent_link.h"
#include "common/output/output.h"
#include "library/mpi/table_merge.h"

struct node_rounds {
    struct table_merge merge;
    struct agent_link *agent;
    struct output *output;   /* NULL except on rank 0 */
    struct clock_map clock;  /* the caller sets it before the final round */
    int64_t next_check_time; /* node_rounds_progress does nothing before this time */
    int64_t time_spent;      /* time spent on rounds since the last checkpoint began */
};

/* False if out of memory. Either way, the caller frees `rounds->merge` with table_merge_destroy. */
bool node_rounds_create(struct node_rounds *rounds, MPI_Comm monitors, struct agent_link *agent, struct output *output);

/* On rank 0, starts a checkpoint if one is due. On any monitor rank, advances a checkpoint that is under way, and polls
 * it until the time `poll_until`. */
void node_rounds_progress(struct node_rounds *rounds, int64_t now, int64_t poll_until);

#endif

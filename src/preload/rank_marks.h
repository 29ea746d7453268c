/* A rank's marks in a launched run. One rank of each node gives the run their times and labels, and every rank adds its
 * counts of PAPI's events. Any thread may make a mark. */
#ifndef PRELOAD_RANK_MARKS_H
#define PRELOAD_RANK_MARKS_H

#include "common/protocol/node_monitor_messages.h"
#include "common/shm/run_shm.h"

/* `begun` must last. `shm` is NULL if the rank can't reach it. The first process warns of events that it can't count.
 */
void rank_marks_start(const struct run_begun *begun, struct run_shm *shm, bool is_first);

/* Adds the closing counts. */
void rank_marks_stop(void);

/* In a forked child. */
void rank_marks_forget(void);

/* Whether a barrier comes before each mark. It does so even on a rank whose node is not measured. */
void rank_marks_synchronise(bool has_barriers);

/* For MPI_Pcontrol, whose steps count from 1. */
void rank_marks_control(int level);

void rank_marks_put(int64_t step, int substep, enum row_kind kind);

#endif

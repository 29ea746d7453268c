/* A rank's marks in a launched run. One rank of each node gives their times and labels to the node monitor, and every
 * rank adds its counts of PAPI's events to the node's sums. Any thread may make a mark. */
#ifndef PRELOAD_RANK_MARKS_H
#define PRELOAD_RANK_MARKS_H

#include "common/protocol/node_monitor_messages.h"
#include "common/shm/run_shm.h"

/* Starts taking marks, and counting events if the run has any. `begun` must last. `shm` is NULL if the rank can't reach
 * it. With `is_first`, warns of events that can't be counted. */
void rank_marks_start(const struct run_begun *begun, struct run_shm *shm, bool is_first);

/* Adds the closing counts, and takes no more marks. It does nothing unless marks were started. */
void rank_marks_stop(void);

/* For a forked child: takes no more marks, and leaves the parent's shared memory alone. */
void rank_marks_forget(void);

/* Sets whether a barrier comes before each mark of KIND_MARK. A rank whose node is not measured joins the barriers
 * too. */
void rank_marks_set_barriers(bool has_barriers);

/* The mark of MPI_Pcontrol. Its substep is `level`, and its step is the number of the call, from 1. */
void rank_marks_pcontrol(int level);

/* Makes a mark. If the node's ring of marks is full, waits up to 1 s for room; if that fails, the node makes no more
 * marks. */
void rank_marks_put(int64_t step, int substep, enum row_kind kind);

#endif

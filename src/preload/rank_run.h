/* One rank's side of the run of a launched MPI job: from its first MPI_Init or MPI_Session_init, to MPI_Finalize or its
 * exit. The rank talks only to its own node monitor. It sends MPI messages only if every rank is known to have the
 * preload, or if the settings ask for that. */
#ifndef PRELOAD_RANK_RUN_H
#define PRELOAD_RANK_RUN_H

#include "common/protocol/node_monitor_messages.h"
#include "preload/binding.h"

/* Called around MPI_Init, MPI_Init_thread and MPI_Session_init; only the process's first such call counts. The first
 * function enters the run, and the second waits for the run to begin. `is_world` is false for an MPI session.
 * `callers_address` lies in the code that made the call, and `init_address` is that of the function that the program
 * called. */
void rank_run_before_init(bool is_world, uintptr_t callers_address);
void rank_run_after_init(bool has_succeeded, uintptr_t init_address);

/* Notes that the rank's own work is done. In MPI_Finalize, it waits for the other ranks. */
void rank_run_before_finalize(void);

/* Leaves the run, unless an MPI session began it. May wait for the file, as node_monitor_leave does. */
void rank_run_after_finalize(void);

/* Leaves the run, if the process is still in it. Returns whether the process has started MPI; false for a descendant of
 * a rank, which has no run of its own. */
bool rank_run_at_exit(void);

/* For a forked child: drops the parent's run, and tells the node monitor nothing. */
void rank_run_forget(void);

/* `has_run`, `cancel_run` and `barrier` of struct preload_calls. */
bool rank_run_is_open(void);
bool rank_run_cancel(void);
void rank_run_barrier(void);

/* This process's entry, or NULL if no run is open. */
const struct run_entry *rank_run_entry(void);

#endif

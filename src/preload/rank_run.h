/* A rank's part in the run of a launched MPI job: from its first MPI_Init or MPI_Session_init, to MPI_Finalize or its
 * exit. The rank talks only to its own node's run, unless every rank is known to have the preload. */
#ifndef PRELOAD_RANK_RUN_H
#define PRELOAD_RANK_RUN_H

#include "common/protocol/node_monitor_messages.h"
#include "preload/binding.h"

/* `is_world` is false for a session. `code` is the function that the program called. */
void rank_run_before_init(bool is_world);
void rank_run_after_init(bool has_succeeded, uintptr_t code);
void rank_run_after_finalize(void);

/* Returns whether the process has ever started MPI. */
bool rank_run_at_exit(void);

/* In a forked child. */
void rank_run_forget(void);

/* As in struct preload. */
bool rank_run_is_open(void);
bool rank_run_give_way(void);
void rank_run_barrier(void);

/* This process's entry, or NULL if no run is open. */
const struct run_entry *rank_run_entry(void);

#endif

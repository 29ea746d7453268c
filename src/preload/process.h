/* Which run, if any, this process's wrapped calls belong to. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include "library/preload_abi.h"

/* The library's; or before MPI_Init, one with only regions, for the launcher's run of a program without MPI. */
extern const struct core *_Atomic process_core;

extern _Thread_local bool process_is_in_call __attribute__((tls_model("initial-exec")));

/* MPI_Init has just returned. */
void process_start_run(void);

#endif

/* The launcher's own run of this node, for a program that has not called MPI_Init. It is in a process of its own, so
 * that the launcher can give all its attention to the program's signals. It is dropped if the program does call
 * MPI_Init. */
#ifndef CLI_NODE_RUN_H
#define CLI_NODE_RUN_H

#include "shm/launch.h"

#include <sys/types.h>

/* Returns when the run has begun, or has failed to. The process is -1 if there is none. */
pid_t node_run_start(struct launch *launch, char **program);

/* The program has ended. Returns when the file is complete. */
void node_run_finish(struct launch *launch, pid_t process, bool was_killed);

#endif

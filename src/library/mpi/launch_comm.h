/* A communicator of all ranks of a launched job, which carries the only MPI messages of a launched run: settings,
 * barriers and parts. Every rank of the job must have the preload. */
#ifndef LIBRARY_MPI_LAUNCH_COMM_H
#define LIBRARY_MPI_LAUNCH_COMM_H

#include "rank/preload_abi.h"

/* Makes the communicator; false if MPI can't. Unless `settings` is NULL, every rank's becomes rank 0's. `carrier` must
 * last until the close. Collective over MPI_COMM_WORLD. */
bool launch_comm_open(struct settings *settings, const struct part_carrier *carrier);

/* This and the close are collective, and do nothing unless the communicator is open. */
void launch_comm_barrier(void);

/* Carries to rank 0 any parts that need it, and frees the communicator. */
void launch_comm_close(void);

#endif

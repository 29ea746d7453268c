/* MPI's launcher starts spawned workers with its own environment, which may have no preload. So their command becomes
 * `env` with the preload and the job's key, followed by the command as it was. */
#ifndef PRELOAD_SPAWN_H
#define PRELOAD_SPAWN_H

#include "preload/binding.h"

/* Changes the arguments of MPI_Comm_spawn or MPI_Comm_spawn_multiple, where it is certain that the same program runs.
 * Returns memory to free after the call, or NULL. */
void *spawn_add_preload(struct call *call, bool is_multiple);

#endif

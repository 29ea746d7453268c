/* Gets the preload into the workers that MPI_Comm_spawn starts. MPI's launcher gives them its own environment, which
 * may have no preload. So their command becomes `env` with the preload and the job's key, followed by the original
 * command. */
#ifndef PRELOAD_SPAWN_H
#define PRELOAD_SPAWN_H

#include "preload/binding.h"

/* Rewrites the arguments of MPI_Comm_spawn or, with `is_multiple`, of MPI_Comm_spawn_multiple. A command is changed
 * only if `env` is certain to run the same program. Returns memory for the caller to free after the call, or NULL if
 * the arguments were left alone. */
void *spawn_add_preload(struct call *call, bool is_multiple);

#endif

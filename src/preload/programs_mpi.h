/* Queries to the program's own MPI library, whichever that is. The preload links no MPI, so it looks functions up by
 * name and treats handles as words. Nothing here sends a message. */
#ifndef PRELOAD_PROGRAMS_MPI_H
#define PRELOAD_PROGRAMS_MPI_H

#include "preload/binding.h"

bool programs_mpi_is_loaded(void);

/* Call this before the functions below. `init_address` is that of the MPI_Init that the program called, or until that
 * is known, lies in the library that calls it. It leads to an MPI library that was loaded outside the global scope. */
void programs_mpi_set_init_address(uintptr_t init_address);

/* The text of MPI_Get_library_version, or NULL. Unlike those below, this may be called before MPI_Init. */
const char *programs_mpi_version(void);

/* Gives this process's rank in MPI_COMM_WORLD, and the size. False if the MPI's handles are neither Open MPI's nor
 * MPICH's. */
bool programs_mpi_world(int *rank, int *ranks);

/* Whether an info is certain not to have `key`; false if the MPI's handles are unknown. With `is_array`, `infos` points
 * to an array of MPI_Info, and `index` chooses one. Otherwise `infos` is the handle itself. */
bool programs_mpi_lacks_info_key(uintptr_t infos, int index, bool is_array, const char *key);

/* This process's rank in the communicator whose handle is `comm`, or -1 on failure. */
int programs_mpi_rank(uintptr_t comm);

/* Loads pm_mpi's library from the preload's folder, if it was built with the program's MPI and is not loaded yet.
 * Returns whether `process.library` is now set. */
bool programs_mpi_load_library(void);

#endif

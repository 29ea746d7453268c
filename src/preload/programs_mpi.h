/* The program's own MPI library, whichever that is. These calls send no message. */
#ifndef PRELOAD_PROGRAMS_MPI_H
#define PRELOAD_PROGRAMS_MPI_H

#include "preload/binding.h"

bool programs_mpi_is_loaded(void);

/* After MPI_Init: `code` is the function that the program called. The rest is for after this. */
void programs_mpi_find(uintptr_t code);

/* These fail for an MPI whose handles are neither Open MPI's nor MPICH's. */
bool programs_mpi_world(int *rank, int *ranks);
bool programs_mpi_lacks_info_key(uintptr_t infos, int index, bool is_array, const char *key);

/* -1 if it is not known. */
int programs_mpi_rank(uintptr_t comm);

/* Loads pm_mpi's library, if that was built with this very MPI. It attaches itself. */
bool programs_mpi_load_library(void);

#endif

/* Where a node is in the machine, and which CPUs its ranks may use. */
#ifndef LIBRARY_MPI_PLACEMENT_H
#define LIBRARY_MPI_PLACEMENT_H

#include "tables/schema.h"

#include <mpi.h>

/* Collective over the node, and filled in on its rank 0. Returns how many CPUs some rank may run on. */
int placement_find(struct place *place, MPI_Comm node);

#endif

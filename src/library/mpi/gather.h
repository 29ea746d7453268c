/* Collects each monitor's rows of a table on rank 0, in the order of the nodes. */
#ifndef LIBRARY_MPI_GATHER_H
#define LIBRARY_MPI_GATHER_H

#include "library/mpi/topology.h"
#include "store/writer.h"

/* Collective over monitors. On rank 0 the result's data is the caller's to free, and NULL if memory ran out. */
struct rows gather_rows(const struct topology *topology, const struct table *table, const void *own, size_t count);

#endif

/* The only MPI messages of a launched run. They need every rank of the job to have the preload. */
#ifndef LIBRARY_MPI_RANK_LINK_H
#define LIBRARY_MPI_RANK_LINK_H

#include "rank/preload_abi.h"

/* Collective over MPI_COMM_WORLD. As `link_ranks` in struct core. */
bool rank_link_open(struct settings *settings, const struct part_carrier *carrier);

void rank_link_barrier(void);

/* Collective, unless the link is not open. Carries any parts to rank 0. */
void rank_link_close(void);

#endif

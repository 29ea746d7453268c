/* Puts the times of every node on rank 0's clock, to within half a round trip for each level of a tree. */
#ifndef LIBRARY_MPI_CLOCKS_H
#define LIBRARY_MPI_CLOCKS_H

#include "common/protocol/messages.h"
#include "library/mpi/topology.h"

struct clock_fix {
    int64_t time, offset; /* at this time of its own, a node's clock was `offset` behind rank 0's */
};

/* Both are collective over monitors. */
struct clock_fix clocks_compare(const struct topology *topology);
struct clock_map clocks_map(const struct topology *topology, struct clock_fix first, struct clock_fix last,
                            int64_t begin);

#endif

/* Puts the times of every node on rank 0's clock. Offsets are passed down a tree of monitor ranks, and each level adds
 * an error of at most half a round trip. */
#ifndef LIBRARY_MPI_CLOCKS_H
#define LIBRARY_MPI_CLOCKS_H

#include "common/protocol/messages.h"
#include "library/mpi/topology.h"

struct clock_offset {
    int64_t time, offset; /* at this time of its own, a node's clock was `offset` behind rank 0's */
};

/* Measures this node's offset now. Collective over monitor ranks. */
struct clock_offset clocks_compare(const struct topology *topology);

/* The map from this node's time in the run to rank 0's, from the offsets at open and at close. `begin` is when the run
 * began, on this node's clock. Drift is corrected if the offsets are at least 10 s apart. Collective over monitor
 * ranks. */
struct clock_map clocks_map(const struct topology *topology, struct clock_offset first, struct clock_offset last,
                            int64_t begin);

#endif

/* Puts the times of every node on rank 0's clock, to within half a round trip for each level of a tree. */
#ifndef LIBRARY_MPI_CLOCKS_H
#define LIBRARY_MPI_CLOCKS_H

#include "library/mpi/topology.h"

struct clock_fix {
    int64_t time, offset; /* at this time of its own, a node's clock was `offset` behind rank 0's */
};

struct clock_map {
    double start_s; /* when the node's run began, since rank 0's did */
    double rate;    /* rank 0's seconds in one of the node's */
};

/* Both are collective over monitors. */
struct clock_fix clocks_compare(const struct topology *topology);
struct clock_map clocks_map(const struct topology *topology, struct clock_fix first, struct clock_fix last,
                            int64_t begin);

/* For a time since the node's run began. */
static inline double clock_map_seconds(const struct clock_map *map, int64_t time)
{
    return map->start_s + map->rate * to_seconds(time);
}

#endif

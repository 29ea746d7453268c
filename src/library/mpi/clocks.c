#include "library/mpi/clocks.h"

enum { ROUND_TRIPS = 6, TAG = 1 };

/* Over less time, the error of the two offsets would outweigh any drift. */
#define SHORTEST_DRIFT (10 * SECOND)

static void tell_time(MPI_Comm monitors, int child, int64_t offset)
{
    for (int i = 0; i < ROUND_TRIPS; i++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, child, TAG, monitors, MPI_STATUS_IGNORE);
        int64_t time = clock_now() + offset;
        PMPI_Send(&time, 1, MPI_INT64_T, child, TAG, monitors);
    }
}

/* Returns this node's offset from rank 0's clock, by the quickest of the round trips. */
static int64_t ask_time(MPI_Comm monitors, int parent)
{
    int64_t offset = 0, quickest = INT64_MAX;
    for (int i = 0; i < ROUND_TRIPS; i++) {
        int64_t told, asked = clock_now();
        PMPI_Sendrecv(NULL, 0, MPI_BYTE, parent, TAG, &told, 1, MPI_INT64_T, parent, TAG, monitors, MPI_STATUS_IGNORE);
        const int64_t round_trip = clock_now() - asked;
        if (round_trip < quickest) {
            quickest = round_trip;
            offset = told - (asked + round_trip / 2);
        }
    }
    return offset;
}

struct clock_offset clocks_compare(const struct topology *topology)
{
    int64_t offset = 0;
    const int node = topology->node_index;
    /* The nodes below `known` have their offsets, and each tells one more node. */
    for (int known = 1; known < topology->nodes; known *= 2) {
        if (node < known && node + known < topology->nodes)
            tell_time(topology->monitors, node + known, offset);
        else if (node >= known && node < 2 * known)
            offset = ask_time(topology->monitors, node - known);
    }
    return (struct clock_offset){.time = clock_now(), .offset = offset};
}

struct clock_map clocks_map(const struct topology *topology, struct clock_offset first, struct clock_offset last,
                            int64_t begin)
{
    int64_t rank_0_begin = begin;
    PMPI_Bcast(&rank_0_begin, 1, MPI_INT64_T, 0, topology->monitors);
    const int64_t between = last.time - first.time;
    const double rate = between < SHORTEST_DRIFT ? 1 : 1 + (double)(last.offset - first.offset) / (double)between;
    return (struct clock_map){.start_s = to_seconds(begin + first.offset - rank_0_begin), .rate = rate};
}

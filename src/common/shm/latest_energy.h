/* The latest known energy of a node or a job. One thread sets it, and any thread of any process on the node may get it.
 * Neither waits, even if the other is killed half way. */
#ifndef COMMON_SHM_LATEST_ENERGY_H
#define COMMON_SHM_LATEST_ENERGY_H

#include "common/tables/schema.h"

#include <stdatomic.h>

/* With any of these flags, some energy is missing. */
enum { LACKS_ENERGY = PM_MPI_FLAG_NO_METER | PM_MPI_FLAG_GAP | PM_MPI_FLAG_HUNG };

struct energy_so_far {
    double joules, seconds;
    bool is_partial;
};

/* Starts as zeros. */
struct latest_energy {
    _Atomic uint64_t number; /* how many times it was set; `number % 2` picks the latest */
    struct {
        _Atomic double joules, seconds;
        _Atomic bool is_partial;
    } copies[2];
};

/* Ignores a time that is no later than the last. */
void latest_energy_set(struct latest_energy *latest, const struct measures *measures, double seconds);

struct energy_so_far latest_energy_get(const struct latest_energy *latest);

#endif

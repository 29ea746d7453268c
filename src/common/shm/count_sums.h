/* PAPI's counts at each mark of a launched run, which a node's ranks add up in shared memory. */
#ifndef COMMON_SHM_COUNT_SUMS_H
#define COMMON_SHM_COUNT_SUMS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { COUNT_CELLS = 1 << 21, CLOSING_COUNTS = -1 };

/* Each row has a cell for each event, and then a cell for the number of ranks that have added their counts. */
struct count_sums {
    uint64_t token; /* reserved by segment.h */
    _Atomic double cells[COUNT_CELLS];
};

/* Adds one rank's counts of `width` events to a row, with no lock. `row` is 0 for the opening row, or is
 * CLOSING_COUNTS. Rows for which there is no room are dropped. */
void count_sums_add(struct count_sums *sums, int64_t row, const double *values, size_t width);

/* Reads a row's `width` sums into `values`. They are NaN unless exactly `ranks` ranks have added their counts. */
void count_sums_read(struct count_sums *sums, int64_t row, int ranks, double *values, size_t width);

#endif

/* PAPI's events at each mark, summed over ranks. An event of the whole node is counted by its monitor alone. */
#ifndef LIBRARY_MPI_COUNTERS_H
#define LIBRARY_MPI_COUNTERS_H

#include "common/helpers/writer_link.h"
#include "common/tables/counter_table.h"
#include "library/mpi/topology.h"

struct counters;

/* Collective. NULL on all ranks if there is nothing for PAPI to count, and the calls below then do nothing.
 * Rank 0 warns of events that some rank can't count, whose columns are NaN. The writer is rank 0's. */
struct counters *counters_open(const struct topology *topology, const struct counter_table *table,
                               struct writer_link *writer);

/* Counting starts, from 0. */
void counters_begin(struct counters *counters);
void counters_reset(struct counters *counters);

void counters_mark(struct counters *counters);
void counters_progress(struct counters *counters);

/* Takes the closing row, which follows the given number of others. */
void counters_end(struct counters *counters, int64_t rows);

/* Collective. Completes the table, if it was begun, and frees. */
void counters_close(struct counters *counters);

#endif

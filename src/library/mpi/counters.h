/* The counts of PAPI's events at each mark of a linked program, summed over ranks and sent to the writer. An event of
 * the whole node is counted by the node's monitor rank alone. */
#ifndef LIBRARY_MPI_COUNTERS_H
#define LIBRARY_MPI_COUNTERS_H

#include "common/helpers/writer_link.h"
#include "common/tables/counter_table.h"
#include "library/mpi/topology.h"

struct counters;

/* Collective. Returns NULL on all ranks if there is nothing for PAPI to count or a rank lacks memory; the calls below
 * do nothing with NULL. Rank 0 warns of events that some rank can't count, whose columns are NaN. `writer` is needed on
 * rank 0 only, and `table` must last. A process can have only one open at a time. */
struct counters *counters_open(const struct topology *topology, const struct counter_table *table,
                               struct writer_link *writer);

/* Sets `counter_kinds`, after counters_open. `list` is that of the table. */
void counters_describe(const struct counter_list *list, struct run_attributes *attributes);

/* Starts counting from 0, and adds the opening row. */
void counters_begin(struct counters *counters);

/* Restarts the counts from 0, and adds no row. */
void counters_reset(struct counters *counters);

/* Adds a row. A rank that is too far ahead waits up to 1 s for the others, and then overwrites its oldest rows, whose
 * sums become NaN. */
void counters_mark(struct counters *counters);

/* Advances the reduction without waiting. */
void counters_progress(struct counters *counters);

/* Reads the counts for the closing row. `rows` is how many rows come before it. */
void counters_end(struct counters *counters, int64_t rows);

/* Collective. If counters_end was called, waits until all rows are reduced. Then frees the counters. */
void counters_close(struct counters *counters);

#endif

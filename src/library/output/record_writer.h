/* On rank 0: gives reduced rows their times and labels, and writes them. */
#ifndef LIBRARY_OUTPUT_RECORD_WRITER_H
#define LIBRARY_OUTPUT_RECORD_WRITER_H

#include "agent/resolver.h"
#include "library/mpi/batch_reduce.h"
#include "store/writer.h"
#include "tables/counter_table.h"

struct record_writer {
    struct writer *writer;
    const struct counter_table *counters;
    int nodes;
    int64_t begin;

    uint64_t *log;
    const struct mark_cursor *end;
    struct mark close_mark;    /* follows the log */
    struct mark_cursor cursor; /* marks behind it are written */

    struct record last;
    double last_cores_j, reset_j[SUM_COUNT];
    uint32_t reset_flags; /* of a reset, which has no row to hold them */
    uint64_t rows, node_rows, timed_rows;

    struct record *records;
    size_t unwritten; /* of them */
    struct node_record *node_records;
    char *counter_rows;
};

/* `node_batch` is the most marks whose rows come from each node at once, or 0. */
bool record_writer_create(struct record_writer *record_writer, const struct counter_table *counters, int nodes,
                          size_t node_batch);
void record_writer_destroy(struct record_writer *record_writer);

/* Rows that were written already, without their energy, are passed over. */
void record_writer_write(struct record_writer *record_writer, const struct batch_reduce_batch *batch);

/* Writes the rows that a full batch left waiting for the next. */
void record_writer_flush(struct record_writer *record_writer);

/* They follow the last mark that was written. */
void record_writer_write_timed(struct record_writer *record_writer, struct record *records, size_t count);

/* Writes the next RESOLVER_ROWS rows without waiting for their energy. */
void record_writer_write_unreduced(struct record_writer *record_writer);

#endif

/* On rank 0: gives the rows that were summed over nodes the times and labels of rank 0's own marks, and sends them to
 * the writer. */
#ifndef COMMON_OUTPUT_RECORD_WRITER_H
#define COMMON_OUTPUT_RECORD_WRITER_H

#include "common/helpers/agent_link.h"
#include "common/helpers/writer_link.h"
#include "common/tables/counter_table.h"

enum { BATCH_ROWS = 8192 };

/* Rows [first, first + count), summed over the nodes. */
struct reduced_rows {
    int64_t first, count;
    const struct marked_contribution *contributions;
    const struct node_record *own_rows; /* NULL, or every node's own rows, one node after another */
};

struct record_writer {
    struct writer_link *writer;
    struct agent_link *agent; /* set by the caller before the first row. Its marks are released as they are written */
    const struct counter_table *counters;
    int nodes;

    struct record last; /* the last row written */
    double last_cores_j;
    double reset_j[SUM_COUNT]; /* the energies at the last reset of the counters */
    uint32_t next_flags;       /* flags for the next row, from a reset, which has no row of its own */
    int64_t marks_written, rows, mismatched_marks; /* resets count as marks, but not as rows */

    /* Room for one batch. */
    struct record *records;
    struct node_record *node_records;
    char *counter_rows;
};

/* `node_batch` is the most marks in a batch that has `own_rows`, or 0 if none has. `writer` and `counters` must outlive
 * `records`. Returns false if memory runs out. It must be destroyed either way. */
bool record_writer_create(struct record_writer *records, struct writer_link *writer,
                          const struct counter_table *counters, int nodes, size_t node_batch);
void record_writer_destroy(struct record_writer *records);

/* Writes at most BATCH_ROWS rows. Any that record_writer_put_unreduced has written already are skipped. */
void record_writer_put(struct record_writer *records, const struct reduced_rows *reduced);

/* Writes the next BATCH_ROWS marks without waiting for their energy, to make room in the log. Their rows repeat the
 * last energy, and have the flag `overrun`. */
void record_writer_put_unreduced(struct record_writer *records);

#endif

/* On rank 0: gives reduced rows the times and labels of its own marks, and hands them to the writer. */
#ifndef COMMON_OUTPUT_RECORD_WRITER_H
#define COMMON_OUTPUT_RECORD_WRITER_H

#include "common/helpers/agent_link.h"
#include "common/helpers/writer_link.h"
#include "common/tables/counter_table.h"

enum { BATCH_ROWS = 8192 };

/* Rows [first, first + count), summed over the nodes. */
struct reduced_rows {
    int64_t first, count;
    const struct marked_share *shares;
    const struct node_record *own_rows; /* NULL, or every node's own rows, one node after another */
};

struct record_writer {
    struct writer_link *writer;
    struct agent_link *agent; /* the caller sets it before the first row. A mark is released when it is written */
    const struct counter_table *counters;
    int nodes;

    struct record last;
    double last_cores_j;
    double reset_j[SUM_COUNT];
    uint32_t next_flags; /* for the next row, since a reset has none to hold them */
    int64_t marks_written, rows, mismatched_marks;

    struct record *records;
    struct node_record *node_records;
    char *counter_rows;
};

/* `node_batch` is the most marks whose rows come from each node at once, or 0. False if out of memory. */
bool record_writer_create(struct record_writer *records, struct writer_link *writer,
                          const struct counter_table *counters, int nodes, size_t node_batch);
void record_writer_destroy(struct record_writer *records);

/* At most BATCH_ROWS. Rows that were written already, without their energy, are passed over. */
void record_writer_put(struct record_writer *records, const struct reduced_rows *reduced);

/* Writes the next BATCH_ROWS rows without waiting for their energy. */
void record_writer_put_unreduced(struct record_writer *records);

#endif

/* Adds the parts' rows up into /records, /node_records and the served half of /counters. */
#ifndef WRITER_JOIN_ROWS_H
#define WRITER_JOIN_ROWS_H

#include "common/tables/counter_table.h"
#include "writer/join_nodes.h"

/* Queues the rows in place of the file's, and sets `last` and `mismatched_marks`. Returns how many are not timed, or -1
 * if out of memory. */
int64_t join_rows(const struct join_nodes *nodes, const struct counter_table *counters, struct joined_run *joined);

#endif

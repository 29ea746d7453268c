/* Adds the parts' rows up into /records, /node_records and the columns of /counters that come from the meters. */
#ifndef WRITER_JOIN_ROWS_H
#define WRITER_JOIN_ROWS_H

#include "common/tables/counter_table.h"
#include "writer/join_nodes.h"

/* Queues the rows to replace the file's, and sets `last` and `mismatched_marks` in `joined`. There must be a node.
 * May wait for the write queue. Returns how many of the rows are not timed rows, or -1 if out of memory. */
int64_t join_rows(const struct join_nodes *nodes, const struct counter_table *counters, struct joined_run *joined);

#endif

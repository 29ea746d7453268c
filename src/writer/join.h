/* Joins the parts of a launched run into the file's tables. Each join starts afresh and replaces the one before, so
 * nodes may come, finish and be lost in any order. */
#ifndef WRITER_JOIN_H
#define WRITER_JOIN_H

#include "common/protocol/messages.h"

/* `counters` are the file's. `step` is called after each read of a part. The file is left alone if no part can be read.
 */
void join_parts(const struct join_request *request, const struct counter_list *counters, void (*step)(void),
                struct joined_run *joined);

#endif

/* Joins the parts of a launched run into the file's tables. Each join starts afresh and replaces the one before, so
 * nodes may come, finish and be lost in any order. */
#ifndef WRITER_JOIN_H
#define WRITER_JOIN_H

#include "common/protocol/messages.h"

/* Reads the parts in the request's folders, queues the tables for the disk, and describes the result in `joined`.
 * `counters` are the file's. `note_progress` is called after each read of a part, and while waiting for the queue.
 * If no part can be read, the file is left alone and `joined` has no nodes. */
void join_parts(const struct join_request *request, const struct counter_list *counters, void (*note_progress)(void),
                struct joined_run *joined);

#endif

/* Keeps the run's entry in a site's archive up to date, from the rows that go to its file. It works even when the file
 * can't be written. Without an archive, each call does nothing. The caller lets only one thread in at a time. */
#ifndef WRITER_ARCHIVE_FEED_H
#define WRITER_ARCHIVE_FEED_H

#include "common/protocol/messages.h"
#include "common/tables/piece.h"

/* Call this before starting any thread. */
void archive_feed_start(const struct writer_start *start);

/* These follow the calls of write_queue.h with the same names. */
void archive_feed_append(const struct piece *piece);
void archive_feed_restart(enum table_id table);
void archive_feed_set_attributes(const struct run_attributes *attributes);

/* Waits up to half a second for the entry to be written, or removed. */
void archive_feed_close(bool discard);

#endif

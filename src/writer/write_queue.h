/* Rows on their way to the disk. The queue's own thread makes the file and writes the rows, so that the writer goes
 * on taking rows however slow the disk is. All that has come during one write goes into the next. There is one queue
 * in a process. */
#ifndef WRITER_WRITE_QUEUE_H
#define WRITER_WRITE_QUEUE_H

#include "common/protocol/messages.h"
#include "common/tables/piece.h"

/* Starts the thread, which calls `report`, without the lock, when the file is made, begun, failed or closed. False
 * if the thread can't start. */
bool write_queue_start(const struct writer_start *start, void (*report)(void));

/* What is queued between these two calls goes into one write, so a kill seldom leaves half of it. */
void write_queue_lock(void);
void write_queue_unlock(void);

/* Copies the rows to the end of their table. If there is no memory, the queue gives up on the file with a message,
 * and from then on ignores all changes. Needs the lock. */
void write_queue_append(const struct piece *piece);

/* Makes the next rows replace the table from its first row. The table is made even if no rows follow. Old rows that
 * lie past the new rows stay until the attributes are next set. Needs the lock. */
void write_queue_restart(enum table_id table);

/* Sets the file's attributes, but keeps its first run_id, and cuts each restarted table to its new length. Needs the
 * lock. */
void write_queue_set_attributes(const struct run_attributes *attributes);

/* Asks the thread to write what is queued and close the file, or to `discard` it and put any earlier file back. It
 * waits only for the archive: the status becomes FILE_CLOSED when that is done. */
void write_queue_close(bool discard);

/* Returns whether more rows may be added; if not, it has waited a short time. Past its limit the queue gives up on
 * the file with a message, unless `may_wait` says that the sender can wait for the disk. Takes the lock itself. */
bool write_queue_await_room(bool may_wait);

/* Copies the current status. Takes the lock itself, and never waits for the disk. */
void write_queue_status(struct writer_status *status);

#endif

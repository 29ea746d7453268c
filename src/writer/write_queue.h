/* Rows on their way to the disk. A thread of its own makes the file and writes them, so that the writer goes on taking
 * rows however slow the disk is. All that has come during one write goes into the next. There is one queue. */
#ifndef WRITER_WRITE_QUEUE_H
#define WRITER_WRITE_QUEUE_H

#include "common/protocol/messages.h"
#include "common/tables/piece.h"

/* Starts the thread. It calls `report` whenever the status changes. False if it can't start. */
bool write_queue_start(const struct writer_start *start, void (*report)(void));

/* What is queued between these two goes into one write, so a kill seldom leaves half of it. */
void write_queue_lock(void);
void write_queue_unlock(void);

/* The next three need the lock. Rows go after the table's last, which is the last that was queued. */
void write_queue_append(const struct piece *piece);

/* The next rows of the table replace it from its first row. It is made even if none follow. Until the attributes are
 * next set, any old rows that lie past the new ones stay. */
void write_queue_restart(enum table_id table);
void write_queue_set_attributes(const struct run_attributes *attributes);

/* Writes what is queued and closes the file, or removes it and puts the earlier one back. */
void write_queue_close(bool discard);

/* Waits a short time if the queue is long, and returns whether more may be added. Past its limit the queue gives up
 * on the file with a message, unless `may_wait` says that the sender can wait for the disk. */
bool write_queue_await_room(bool may_wait);

void write_queue_status(struct writer_status *status);

#endif

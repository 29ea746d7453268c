/* Writes to a site's archive: a folder with one small file for each run. Only processes of their own touch the folder,
 * so an archive that hangs holds up no job for more than half a second at each call. Failures are silent, since a
 * job's user can do nothing about them. */
#ifndef COMMON_ARCHIVE_ARCHIVE_H
#define COMMON_ARCHIVE_ARCHIVE_H

#include "common/archive/entry.h"

/* Starts the archiver: a process that keeps one run's entry up to date, and marks it as killed if the caller ends
 * without archive_close. Call this before starting any thread. Returns a socket to it, or -1, which the next two
 * calls accept. */
int archive_open(const char *folder);

/* Offers a newer entry, without waiting. */
void archive_update(int archiver, const struct archive_entry *entry);

/* Has the last entry written, or with NULL has the run removed. Closes the socket. */
void archive_close(int archiver, const struct archive_entry *entry);

/* Adds a status to a closed run's entry. Does nothing if `folder` is empty or `run_id` is 0. */
void archive_add_exit_status(const char *folder, int64_t run_id, int status);

#endif

/* Writes a result file. Calls may wait for the disk. The first failure is reported to the user, and nothing more is
 * written after it, so that the file stays readable. */
#ifndef COMMON_STORE_WRITER_H
#define COMMON_STORE_WRITER_H

#include "common/settings/settings.h"
#include "common/tables/schema.h"

struct writer;

/* Creates a file as output_path_take does, or else in the working folder. Returns NULL, after a message, if no file can
 * be made. All the other calls accept a NULL writer. */
struct writer *writer_create(const char *path, const struct run_attributes *attributes);

/* Opens a file whose run is over, to add tables to it. Returns NULL if the file can't be opened. */
struct writer *writer_resume(const char *path);

/* Writes `count` blocks of rows, then the attributes unless they are NULL, and hands it all to the operating system. A
 * missing table is created. Each table then ends where its block ends, except that a block with `only` set never
 * shortens it. Returns false if this or an earlier write failed. */
bool writer_write(struct writer *writer, const struct rows *blocks, size_t count,
                  const struct run_attributes *attributes);

/* Adds exit_status_attribute to a file whose run is over, if that file can be written. A program and the script round
 * it may both have a status, so 0 never replaces another. Returns the file's run_id, or 0. */
int64_t writer_add_exit_status(const char *path, int32_t status);

/* Whether there is a file, which has had no failure and has not been discarded. */
bool writer_is_sound(const struct writer *writer);

/* The file's present path, even if it has been renamed. Empty for a NULL writer. */
const char *writer_path(struct writer *writer);

/* Where an earlier file at the path was moved. Empty if there was none. */
const char *writer_kept_path(const struct writer *writer);

/* Removes the file and puts the earlier file back. The writer writes no more, and must still be closed. */
void writer_discard(struct writer *writer);

void writer_close(struct writer *writer);

#endif

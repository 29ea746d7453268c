/* Writes a result file. It reports its first failure to the user and then writes no more, so that what is there stays
 * readable. */
#ifndef COMMON_STORE_WRITER_H
#define COMMON_STORE_WRITER_H

#include "common/settings/settings.h"
#include "common/tables/schema.h"

struct writer;

/* Falls back to the working folder. NULL, after a message, if no file can be made; every call accepts NULL. */
struct writer *writer_create(const char *path, const struct run_attributes *attributes);

/* To add tables to a file whose run is over. NULL if it can't be opened. */
struct writer *writer_resume(const char *path);

/* Writes pieces of tables, then the attributes unless they are NULL, and hands it all to the system. A table is
 * made if need be, and ends with its piece; if that has only some columns, it never shrinks. */
bool writer_write(struct writer *writer, const struct rows *pieces, size_t count,
                  const struct run_attributes *attributes);

bool writer_is_sound(const struct writer *writer);
const char *writer_path(struct writer *writer);

/* Where a file that was at the path went. Empty if there was none. */
const char *writer_kept_path(const struct writer *writer);

/* Removes the file and puts the earlier one back. It writes no more, and must still be closed. */
void writer_discard(struct writer *writer);

void writer_close(struct writer *writer);

#endif

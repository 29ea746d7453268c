/* Reads the small text files that the kernel fills in at each read. Functions that return int give 0 or an errno value.
 * Each `format` and its arguments give a path, as for printf. */
#ifndef COMMON_BASE_SYSFS_H
#define COMMON_BASE_SYSFS_H

#include "common/base/common.h"

#include <glob.h>
#include <stdbool.h>

/* A file that is kept open for repeated reads. A zeroed struct has no file, and reading it gives ENOENT. */
struct sysfs_file {
    char *path;
    int fd;                 /* -1 while the file can't be opened */
    uint64_t last_checksum; /* of the last line read, to notice a file that has stopped changing; 0 for none */
};

/* A line of the form "<value> [<unit> [<stamp> us]]". */
struct counter_line {
    uint64_t value;
    char unit[4];
    int64_t stamp; /* nanoseconds on the meter's own clock; 0 if it gives none */
};

/* Returns false, and leaves `line` as it was, if the text has another form. */
bool counter_line_parse(const char *text, struct counter_line *line);

/* Opens a file, which the caller closes whatever the result. ENOENT means that the file does not exist. After any other
 * failure to open it, the path is kept, and each read tries to open the file again. */
int sysfs_open(struct sysfs_file *file, const char *format, ...) PRINTF_LIKE(2);
void sysfs_close(struct sysfs_file *file);

/* Reads the file's line, retrying for up to about 0.4 ms if the file is busy. EBADMSG means that the line is neither a
 * count in `unit` nor a bare count. */
int sysfs_read_line(struct sysfs_file *file, const char *unit, struct counter_line *line);

/* Reads the file's text as it is, with the same retries. On failure, the text is empty. */
int sysfs_read_text(struct sysfs_file *file, char *text, size_t size);

/* These open, read and close a file. On failure, the text is empty and the number is `otherwise`. The text is
 * trimmed. */
int sysfs_text(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
uint64_t sysfs_number(uint64_t otherwise, const char *format, ...) PRINTF_LIKE(2);

/* Finds the paths below `folder` that match a glob pattern, with numbers in numeric order. The caller frees `found`
 * with globfree, even if nothing matched. */
void sysfs_find(glob_t *found, const char *folder, const char *pattern);

#endif

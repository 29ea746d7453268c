/* Small text files that the kernel fills in at each read. Functions that return int give 0 or an errno value. */
#ifndef COMMON_BASE_SYSFS_H
#define COMMON_BASE_SYSFS_H

#include "common/base/common.h"

#include <glob.h>
#include <stdbool.h>

/* All zeros is a file that was never named. */
struct sysfs_file {
    char *path;
    int fd;
    uint64_t last_line; /* a digest */
};

/* "<value> [<unit> [<stamp> us]]" */
struct counter_line {
    uint64_t value;
    char unit[4];
    int64_t stamp; /* nanoseconds on the meter's own clock; 0 if it gives none */
};

bool counter_line_parse(const char *text, struct counter_line *line);

/* Names a file and opens it. Unless it does not exist, it stays named, and each later read tries again. */
int sysfs_open(struct sysfs_file *file, const char *format, ...) PRINTF_LIKE(2);
void sysfs_close(struct sysfs_file *file);

/* Retries a busy file a few times. EBADMSG: it held something else than a count in this unit, or a bare count. */
int sysfs_read_line(struct sysfs_file *file, const char *unit, struct counter_line *line);

/* For files that are read once. The text is trimmed, and empty on failure. */
int sysfs_text(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
uint64_t sysfs_number(uint64_t otherwise, const char *format, ...) PRINTF_LIKE(2);

/* Paths below a folder that match a pattern, in natural order. The caller frees them with globfree. */
void sysfs_find(glob_t *found, const char *folder, const char *pattern);

#endif

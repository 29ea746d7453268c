/* Reads the entries of runs from their files. */
#ifndef ANALYSIS_USAGE_ENTRY_FILE_H
#define ANALYSIS_USAGE_ENTRY_FILE_H

#include "common/archive/entry.h"

#include <limits.h>

struct entry_file {
    char path[PATH_MAX];
    char problem[256]; /* empty if the entry was read */
    struct archive_entry entry;
};

/* Whether the path is named as an archive's files are. */
bool is_entry_path(const char *path);

/* Reads each file's entry. For a result file, that is the entry which its run would have left in an archive. */
void entry_files_read(struct entry_file *files, size_t count);

#endif

/* Finds and loads the files that compare and history are given. */
#ifndef CLI_COMPARE_RUN_FILES_H
#define CLI_COMPARE_RUN_FILES_H

#include "analysis/comparison/compared_run.h"
#include "analysis/name_set.h"

enum { MAX_RUN_FILES = 50000 };

/* Starts as all zeros. A file that several paths lead to is kept once, or it would pass for a repeat with no noise. */
struct run_files {
    struct buffer found;
    struct name_set identities;
    size_t count;
};

/* Adds the runs under a folder, from the oldest to the newest. Exits past MAX_RUN_FILES. */
void run_files_add_folder(struct run_files *files, const char *folder);

/* Adds a file or a folder that the user named. Warns of a file that is named twice. */
void run_files_add(struct run_files *files, const char *path);

/* Loads the files that were added since the last call, and warns of each that can't be read. `*count` is the number of
 * runs, which the caller frees with run_files_free_runs. `*unread` gains the number of the other files. */
struct compared_run *run_files_load(struct run_files *files, bool is_brief, size_t *count, size_t *unread);

void run_files_free_runs(struct compared_run *runs, size_t count);
void run_files_free(struct run_files *files);

#endif

/* Reserves a path for a new result file, without ever overwriting an old file. */
#ifndef COMMON_STORE_OUTPUT_PATH_H
#define COMMON_STORE_OUTPUT_PATH_H

#include <limits.h>
#include <stdbool.h>

struct output_path {
    int fd;              /* locked by output_path_take for as long as this stays open */
    char path[PATH_MAX]; /* has a number added if another run is writing to the wanted path */
    char kept[PATH_MAX]; /* where an earlier file was moved; empty if there was none */
};

/* Creates an empty file at `wanted`, following symbolic links. A file that is there already is moved to a numbered
 * name, such as run.1.h5. If that file is still being written, or can't be moved, the new file gets the numbered name
 * instead. Returns 0 or an errno value. */
int output_path_take(struct output_path *output, const char *wanted);

/* Opens an existing file whose run is over. Returns 0 or an errno value: EBUSY if it is missing or still being
 * written. */
int output_path_resume(struct output_path *output, const char *path);

/* Whether a run may still be writing the file, as far as this host can tell. */
bool output_path_is_in_use(const char *path);

/* Updates `path` if the file has been renamed. */
void output_path_follow_rename(struct output_path *output);

/* Removes the file, and puts the earlier file back. The descriptor must still be released. */
void output_path_undo(struct output_path *output);

/* Closes the file, which drops its lock. */
void output_path_release(struct output_path *output);

#endif

/* Takes a name for a new result without ever overwriting an old one. */
#ifndef COMMON_STORE_OUTPUT_PATH_H
#define COMMON_STORE_OUTPUT_PATH_H

#include <limits.h>

struct output_path {
    int fd;              /* an empty file, locked for as long as this stays open */
    char path[PATH_MAX]; /* numbered if another run is writing to the wanted one */
    char kept[PATH_MAX]; /* where an earlier file went, if there was one */
};

/* Returns 0 or an errno value. */
int output_path_take(struct output_path *output, const char *wanted);

/* Takes a file again once its run is over. Returns 0 or an errno value. */
int output_path_resume(struct output_path *output, const char *path);

/* Follows the file if it has been renamed. */
void output_path_follow_rename(struct output_path *output);

/* Removes the file, and puts the earlier one back. */
void output_path_undo(struct output_path *output);

void output_path_release(struct output_path *output);

#endif

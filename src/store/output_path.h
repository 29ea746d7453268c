/* Takes a name for a new result without ever overwriting an old one. */
#ifndef STORE_OUTPUT_PATH_H
#define STORE_OUTPUT_PATH_H

#include <limits.h>

struct claim {
    int fd;              /* an empty file, locked for as long as this stays open */
    char path[PATH_MAX]; /* numbered if another run is writing to the wanted one */
    char kept[PATH_MAX]; /* where an earlier file went, if there was one */
};

/* Returns 0 or an errno value. */
int claim_take(struct claim *claim, const char *wanted);

/* Takes a file again once its run is over. Returns 0 or an errno value. */
int claim_resume(struct claim *claim, const char *path);

/* Follows the file if it has been renamed. */
void claim_update_path(struct claim *claim);

/* Removes the file, and puts the earlier one back. */
void claim_undo(struct claim *claim);

void claim_release(struct claim *claim);

#endif

/* A site's defaults: the lines NAME=value of PREFIX/etc/pm_mpi.conf. The file is read once in a process. */
#ifndef COMMON_SETTINGS_SITE_FILE_H
#define COMMON_SETTINGS_SITE_FILE_H

#include <limits.h>
#include <stddef.h>

enum { SITE_FILE_SIZE = 64 << 10, MAX_SITE_LINES = 128 };

struct site_file {
    char path[PATH_MAX];
    const char *problem;               /* why the file is ignored; NULL if it was read, or does not exist */
    char *assignments[MAX_SITE_LINES]; /* as in the environment: "PM_MPI_NAME=value". Only a name's last is kept */
    size_t count;
    char text[SITE_FILE_SIZE + MAX_SITE_LINES * sizeof "PM_MPI_"];
};

const struct site_file *site_file(void);

/* Fills in the assignments from a file's contents, which it cuts up, and which are under SITE_FILE_SIZE bytes. A line
 * may be written as for a shell, with export, quotes and a comment. The name may lack PM_MPI_, in any letter case. */
void site_file_parse(struct site_file *site, char *contents);

/* The value of a variable in the environment, even an empty one; or else in the site's file; or else NULL. */
const char *site_file_getenv(const char *name);

#endif

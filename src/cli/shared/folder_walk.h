/* Visits the files under a folder. */
#ifndef CLI_SHARED_FOLDER_WALK_H
#define CLI_SHARED_FOLDER_WALK_H

#include <stdbool.h>
#include <sys/stat.h>

/* Passes the path of each regular file to `visit`. It follows links, but enters each folder once. With `warns`, it
 * names each folder or link that can't be read. Returns false, after a message, if `folder` itself can't be read.
 * `folder` may also be one file. */
bool folder_walk(const char *folder, bool warns, void (*visit)(const char *path, void *context), void *context);

/* Whether a file is worth opening as a run: it is HDF5, or its name says so. A run's file may have any name. */
bool may_be_run(const char *path);

/* A text that is the same for every path to one file. */
struct file_identity {
    char text[40];
};
struct file_identity file_identity(const struct stat *status);

#endif

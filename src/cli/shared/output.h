/* The files and folders that the command writes, and its progress line. */
#ifndef CLI_SHARED_OUTPUT_H
#define CLI_SHARED_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Opens `path` and has `write` fill it. "-" is the standard output. A regular file is written under a temporary name
 * and then renamed, so a failure, SIGINT or SIGTERM leaves no half file. An HDF5 file is never overwritten, since it
 * may be a run. A link or a device is written through. Both `write` and this function return an exit status, and print
 * the cause of a failure. Calls may nest 4 deep. */
int output_write(const char *path, int (*write)(FILE *out, const void *context), const void *context);

/* Makes a folder and its parents, unless they exist. Returns an exit status, and prints the cause of a failure. */
int output_make_folder(const char *path);

/* If stderr is a terminal, shows how far a task has got, once it has taken 250 ms. `share` goes from 0 to 1, and 1
 * clears the line. */
void progress_update(const char *task, double share);

/* Removes the temporary files of output_write. A signal handler may call it. */
void output_remove_unfinished(void);

#endif

/* Notes in a closed run's file, and in its archive entry, how the program then exited. */
#ifndef COMMON_HELPERS_EXIT_STATUS_H
#define COMMON_HELPERS_EXIT_STATUS_H

/* When this process exits, a writer adds its status to the file at `path`, and the exit waits up to 2 s for that.
 * `archive` may be empty. A later call replaces both. Not thread-safe. */
void exit_status_watch(const char *path, const char *archive);

#endif

/* Finds a program as a shell would. */
#ifndef COMMON_BASE_EXECUTABLE_H
#define COMMON_BASE_EXECUTABLE_H

#include <stdbool.h>

/* Whether the path names a regular file that this user may execute. */
bool executable_exists(const char *path);

/* Looks for `name` on the PATH, unless the name has a slash. Writes the result to `path`, which has PATH_MAX bytes.
 * Returns false if there is no such program. */
bool executable_find(const char *name, char *path);

#endif

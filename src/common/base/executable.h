/* Finds a program as a shell would. */
#ifndef COMMON_BASE_EXECUTABLE_H
#define COMMON_BASE_EXECUTABLE_H

#include <stdbool.h>

bool executable_exists(const char *path);

/* On the PATH, unless the name has a slash. `path` has PATH_MAX bytes. */
bool executable_find(const char *name, char *path);

#endif

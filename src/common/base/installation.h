/* Finds the installation's own files, also after it has been moved. Each `path` has PATH_MAX bytes. */
#ifndef COMMON_BASE_INSTALLATION_H
#define COMMON_BASE_INSTALLATION_H

#include <stdbool.h>

#define AGENT_PROGRAM "pm-mpi-agent"
#define WRITER_PROGRAM "pm-mpi-writer"

/* Gives the path of a helper program. If the program is not found, that is the path where it should be. */
void installation_find_helper(const char *program, char *path);

/* Gives the path of a file in the installation's etc folder, which need not exist. False if it is too long. */
bool installation_site_file(const char *name, char *path);

#endif

/* Starts a program with the preload, inside a run of its node. That run measures the program from its start to its end,
 * unless the program calls MPI_Init, which replaces it with one of its own. */
#ifndef CLI_RUN_LAUNCHER_H
#define CLI_RUN_LAUNCHER_H

#include <stdbool.h>

/* `output` is the text of -o, which is in PM_MPI_OUTPUT already, or NULL. Returns only if the program can't be run,
 * with an exit status. */
int launcher_run(char **program, const char *output, bool prints_json);

#endif

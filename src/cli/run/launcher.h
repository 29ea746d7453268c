/* The launcher: starts a program with the preload, inside a run that the node monitor keeps. That run measures the
 * program from its start to its end, unless the program calls MPI_Init, which replaces it with a new run. */
#ifndef CLI_RUN_LAUNCHER_H
#define CLI_RUN_LAUNCHER_H

#include <stdbool.h>

/* `program` is an argv that ends in NULL. `output` is the value of -o, already put in PM_MPI_OUTPUT, or NULL. This
 * process either becomes the program, or waits for it and ends as it did. Returns only if the program can't be
 * executed, with an exit status of 126 or 127. */
int launcher_run(char **program, const char *output, bool prints_json);

#endif

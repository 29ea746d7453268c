/* Runs one of the tuner's commands, within a time limit. */
#ifndef CLI_TUNE_CHILD_H
#define CLI_TUNE_CHILD_H

#include <stdbool.h>

struct child_end {
    int status;    /* as a shell gives it */
    bool was_late; /* it was stopped at the limit */
    int interrupt; /* the signal that told this process to stop, for which the command was stopped too; or 0 */
    double wall_s;
};

/* The command's output and errors go to `log`. If the standard input is a file, each command reads it from its start;
 * otherwise a command has no input. `limit_s` may be infinite. */
struct child_end child_run(char *const *words, int log, double limit_s);

#endif

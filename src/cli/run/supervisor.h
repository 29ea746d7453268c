/* Runs a program as a child, forwards this process's signals to it, and then ends as the child did. */
#ifndef CLI_RUN_SUPERVISOR_H
#define CLI_RUN_SUPERVISOR_H

/* Opens /dev/null for any standard stream that is closed, so that a file that we open later can't be mistaken for that
 * stream. A program that is executed finds the stream closed again. */
void supervisor_reserve_standard_streams(void);

/* Forks, calls `execute` in the child, and returns the child's wait status once it has ended. `execute` returns only on
 * failure, with an exit status. If the fork fails, `execute` runs in this process, and this function never returns. Of
 * the descriptors that the program inherits, this process keeps only stderr. All signals stay blocked afterwards. */
int supervisor_run(int (*execute)(char **program), char **program);

/* Ends this process with the same exit status or signal as the child. */
_Noreturn void supervisor_exit(int wait_status);

#endif

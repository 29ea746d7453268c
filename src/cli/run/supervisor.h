/* Runs a program as a child that gets this process's signals, and whose end becomes this process's own. */
#ifndef CLI_RUN_SUPERVISOR_H
#define CLI_RUN_SUPERVISOR_H

/* Opens /dev/null for any standard stream that is closed, so that no descriptor of ours is taken for one. A program
 * that is executed finds the stream closed again. */
void supervisor_fill_streams(void);

/* `execute` runs in the child, and returns an exit status if it fails. The result is as waitpid gives it.
 * Of the descriptors that the program inherits, this process keeps only stderr. It takes no signal afterwards. */
int supervisor_run(int (*execute)(char **program), char **program);

_Noreturn void supervisor_exit(int wait_status);

#endif

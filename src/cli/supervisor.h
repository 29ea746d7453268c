/* Runs a program as a child that gets this process's signals, and whose end becomes this process's own. */
#ifndef CLI_SUPERVISOR_H
#define CLI_SUPERVISOR_H

/* From here on, signals wait for the program. Processes that are forked in between take none. */
void supervisor_begin(void);

/* `execute` runs in the child, and returns an exit status if it fails. The result is as waitpid gives it. */
int supervisor_run(int (*execute)(char **program), char **program);

_Noreturn void supervisor_exit(int wait_status);

#endif

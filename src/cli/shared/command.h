/* What a subcommand of pm-mpi is, and the option parsing, messages and allocation that all subcommands use. */
#ifndef CLI_SHARED_COMMAND_H
#define CLI_SHARED_COMMAND_H

#include "common/base/common.h"

#include <getopt.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2, OPTIONS_END = -1 };

struct command {
    const char *name;
    const char *summary;                /* one line, for `pm-mpi --help` */
    const char *help;                   /* the whole text of `pm-mpi NAME --help` */
    bool only_reads_runs;               /* it starts no job, so it may be started again after a crash */
    int (*main)(int argc, char **argv); /* argv[0] is the subcommand's name; returns an exit status */
};

extern const struct command sensors_command, calibrate_command, run_command, report_command, compare_command,
    history_command, usage_command, tune_command, export_command;

/* Returns the next option as getopt_long does, or OPTIONS_END. `letters` lists the short options; a leading '+' stops
 * at the first operand. For -h or --help it prints the help and exits. An unknown option or a missing value is a
 * usage_error. */
int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options);

/* Prints one line to stderr, after "pm-mpi: " and with unprintable characters replaced. */
void warning(const char *format, ...) PRINTF_LIKE(1);

/* Prints as `warning` does, and returns EXIT_FAILURE. */
int failure(const char *format, ...) PRINTF_LIKE(1);

/* Prints as `warning` does, points to the command's help, and exits with EXIT_USAGE. `command` is NULL for pm-mpi
 * itself. */
_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* Whether both paths lead to the same existing file. */
bool is_same_file(const char *a, const char *b);

/* calloc and strdup that never return NULL: they exit if memory has run out. The caller frees the result. */
void *allocate(size_t count, size_t size);
char *duplicate(const char *text);

#endif

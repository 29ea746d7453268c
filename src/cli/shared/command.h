/* A subcommand of pm-mpi, and what they all need to deal with the user. */
#ifndef CLI_SHARED_COMMAND_H
#define CLI_SHARED_COMMAND_H

#include "common/base/common.h"

#include <getopt.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2, OPTIONS_END = -1, OPTION_BAD = '?' };

struct command {
    const char *name;
    const char *summary;
    const char *help;
    int (*run)(int argc, char **argv); /* argv[0] is its name */
};

extern const struct command sensors_command, calibrate_command, run_command, report_command, compare_command,
    history_command, export_command;

/* getopt_long, which also answers --help and wrong options, and then exits. */
int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options);

_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

void warning(const char *format, ...) PRINTF_LIKE(1);

/* Returns EXIT_FAILURE. */
int failure(const char *format, ...) PRINTF_LIKE(1);

bool are_one_file(const char *a, const char *b);

/* calloc and strdup that end the command if memory has run out. */
void *allocate(size_t count, size_t size);
char *duplicate(const char *text);

#endif

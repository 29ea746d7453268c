/* The pm-mpi command: finds the subcommand that the first argument names, and runs it. */
#include "cli/shared/command.h"
#include "cli/shared/damaged_files.h"

#include <errno.h>
#include <pm_mpi_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {&sensors_command, &calibrate_command, &run_command,
                                                 &report_command,  &compare_command,   &history_command,
                                                 &usage_command,   &tune_command,      &export_command};

static int print_help(FILE *stream, int status)
{
    (void)fputs("Usage: pm-mpi COMMAND [OPTION]...\nSay what an MPI job cost in energy.\n\nCommands:\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\nOptions:\n  --help     show this, or after a command, its own help\n  --version  show the version\n",
                stream);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return print_help(stderr, EXIT_USAGE);
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return print_help(stdout, EXIT_SUCCESS);
    if (!strcmp(argv[1], "--version"))
        return puts("pm-mpi " PM_MPI_VERSION) < 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) != 0)
            continue;
        if (commands[i]->only_reads_runs)
            damaged_files_survive(argv);
        return commands[i]->main(argc - 1, argv + 1);
    }
    usage_error(NULL, "there is no command \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return failure("cannot write the output: %s", strerror(errno));
    return status;
}

#include "cli/shared/command.h"

#include "cli/shared/printable.h"
#include "common/base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPTION_BAD = '?' };

static void print_message(const char *format, va_list arguments)
{
    (void)fflush(stdout);
    char line[2 * PATH_MAX];
    text_vformat(line, sizeof line, format, arguments);
    make_printable(line);
    (void)fprintf(stderr, "pm-mpi: %s\n", line);
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

int failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

void usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "See `pm-mpi %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    exit(EXIT_USAGE);
}

int next_option(const struct command *command, int argc, char **argv, const char *letters, const struct option *options)
{
    char all_letters[32];
    const bool in_order = letters[0] == '+';
    text_format(all_letters, sizeof all_letters, "%s:%s", in_order ? "+" : "", letters + in_order);
    opterr = 0;
    int option = getopt_long(argc, argv, all_letters, options, NULL);
    if (option == ':')
        usage_error(command, "%s needs a value", argv[optind - 1]);
    if (option != OPTION_BAD)
        return option;
    /* No subcommand lists -h or --help, so getopt_long reports both as unknown. */
    if (optopt == 'h' || strcmp(argv[optind - 1], "--help") == 0) {
        (void)fputs(command->help, stdout);
        exit(EXIT_SUCCESS);
    }
    if (optopt && !text_after(argv[optind - 1], "--"))
        usage_error(command, "%s has no option -%c", command->name, optopt);
    usage_error(command, "%s has no option %s", command->name, argv[optind - 1]);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        exit(failure("out of memory"));
    return memory;
}

char *duplicate(const char *text)
{
    return memcpy(allocate(strlen(text) + 1, 1), text, strlen(text) + 1);
}

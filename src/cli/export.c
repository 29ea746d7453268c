#include "cli/export.h"

#include "base/text.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct format {
    const char *name;
    int (*write)(const struct result *result, FILE *out);
} formats[] = {{"epeec", export_epeec}};

/* Under another name until it is whole, so that a failure leaves no half file. A pipe or device has no such need. */
static int write_file(const struct format *format, const struct result *result, const char *path)
{
    char scratch[PATH_MAX];
    struct stat status;
    const bool in_place = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    text_format(scratch, sizeof scratch, "%s.part%d", path, (int)getpid());
    FILE *out = in_place ? fopen(path, "w") : fopen(scratch, "wx");
    if (!out)
        return failure("cannot write %s: %s", path, strerror(errno));
    int outcome = format->write(result, out);
    const bool written = !ferror(out);
    if ((fclose(out) != 0 || !written || (outcome == EXIT_SUCCESS && !in_place && rename(scratch, path) != 0)) &&
        outcome == EXIT_SUCCESS)
        outcome = failure("cannot write %s: %s", path, strerror(errno));
    if (outcome != EXIT_SUCCESS && !in_place)
        unlink(scratch);
    return outcome;
}

static bool are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'}, {0}};
    const char *name = NULL, *output = "-";
    for (int option; (option = next_option(&export_command, argc, argv, "f:o:", options)) != OPTIONS_END;)
        *(option == 'f' ? &name : &output) = optarg;
    const struct format *format = formats;
    while (name && format < formats + COUNT_OF(formats) && strcasecmp(name, format->name) != 0)
        format++;
    if (!name || format == formats + COUNT_OF(formats))
        usage_error(&export_command, "export needs --format epeec");
    if (argc - optind != 1)
        usage_error(&export_command, "export takes one file");
    if (are_one_file(argv[optind], output))
        usage_error(&export_command, "the output would overwrite %s", argv[optind]);

    char problem[256];
    struct result *result = result_load(argv[optind], problem, sizeof problem);
    if (!result)
        return failure("cannot read %s: %s", argv[optind], problem);
    int status = strcmp(output, "-") == 0 ? format->write(result, stdout) : write_file(format, result, output);
    result_free(result);
    return status;
}

const struct command export_command = {
    .name = "export",
    .summary = "write a run in another tool's format",
    .help = "Usage: pm-mpi export --format FORMAT [-o OUT] FILE\n"
            "Write a run in another tool's format, to OUT or the standard output.\n\n"
            "Formats:\n"
            "  epeec  the time and energy of each variant of each region, for pm_mpi_profile_load and nanos6\n\n"
            "Examples:\n"
            "  pm-mpi export --format epeec -o profile.json run.h5\n",
    .run = run,
};

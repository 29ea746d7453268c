#include "cli/report.h"

#include "cli/command.h"
#include "store/writer.h"

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {"all", no_argument, NULL, 'a'}, {0}};
    bool as_json = false, all = false;
    for (int option; (option = next_option(&report_command, argc, argv, "", options)) != OPTIONS_END;) {
        as_json |= option == 'j';
        all |= option == 'a';
    }
    if (argc - optind > 1)
        usage_error(&report_command, "report takes one file, not %d", argc - optind);
    const char *path = optind < argc ? argv[optind] : DEFAULT_OUTPUT;

    char problem[256];
    struct result *result = result_load(path, problem, sizeof problem);
    if (!result)
        return failure("cannot read %s: %s", path, problem);
    int status = EXIT_SUCCESS;
    if (as_json)
        status = json_write(report_json(result, path), stdout);
    else
        report_text(result, path, all);
    result_free(result);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "say where the energy of one run went",
    .help = "Usage: pm-mpi report [OPTION]... [FILE]\n"
            "Say where the energy of one run went. FILE is " DEFAULT_OUTPUT " unless given.\n\n"
            "Options:\n"
            "  --json  print one JSON object, with null for what was not measured\n"
            "  --all   list every node, substep and fault\n\n"
            "Examples:\n"
            "  pm-mpi report run.h5\n"
            "  pm-mpi report --json run.h5 | jq .energy_j\n",
    .run = run,
};

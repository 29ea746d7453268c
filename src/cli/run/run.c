/* `pm-mpi run`: its options. The work is in launcher.c. */
#include "cli/run/launcher.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/settings.h"

#include <stdlib.h>
#include <unistd.h>

/* Makes the path absolute, since a wrapper script or the program may change folder before MPI_Init. */
static void set_output(const char *given)
{
    char folder[PATH_MAX] = "", pattern[2 * PATH_MAX] = "";
    if (given[0] != '/' && getcwd(folder, sizeof folder - 1))
        text_join(folder, sizeof folder, "", "/");
    batch_escape(folder, pattern, sizeof pattern);
    text_join(pattern, sizeof pattern, "", "%s", given);
    setenv("PM_MPI_OUTPUT", pattern, 1);
}

static int run_main(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"functions", no_argument, NULL, 'f'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    bool as_json = false;
    const char *output = NULL;
    for (int option; (option = next_option(&run_command, argc, argv, "+o:", options)) != OPTIONS_END;) {
        if (option == 'j') {
            as_json = true;
        } else if (option == 'f') {
            setenv("PM_MPI_FUNCTIONS", "1", 1);
        } else if (!text_is_blank(optarg)) {
            output = optarg;
            set_output(output);
        }
    }
    if (optind == argc)
        usage_error(&run_command, "run needs a program");
    return launcher_run(argv + optind, output, as_json);
}

const struct command run_command = {
    .name = "run",
    .summary = "measure a program that was never linked with pm_mpi",
    .help =
        "Usage: pm-mpi run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
        "Measure a program from MPI_Init to MPI_Finalize, with its waits in MPI and its BLAS calls as regions.\n"
        "Start every rank with it. A program without MPI is measured from its start to its end, on all its nodes.\n"
        "The exit status is the program's.\n\n"
        "Options:\n"
        "  -o, --output FILE  write FILE in place of " DEFAULT_OUTPUT "; %j is the job's id, and %J its id and step\n"
        "  --functions        also sample where each thread runs, for the energy of each function and call path\n"
        "  --json             when the program has ended, print what `report --json` would\n\n"
        "Examples:\n"
        "  mpirun -n 96 pm-mpi run -o run.h5 -- ./app input\n"
        "  srun pm-mpi run --functions -- ./select_gpu.sh ./app\n",
    .main = run_main,
};

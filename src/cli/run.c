#include "analysis/functions.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/node_run.h"
#include "cli/program.h"
#include "cli/report.h"
#include "cli/supervisor.h"
#include "settings/batch.h"
#include "settings/values.h"
#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD_NAME "libpmmpi_preload.so"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Beside this command first, so that an installation can be moved. */
static bool find_preload(char *path)
{
    static const char *const beside[] = {"../lib", "../lib64", ".libs", "."};
    char own[PATH_MAX], candidate[PATH_MAX];
    const int folder = realpath("/proc/self/exe", own) ? (int)(strrchr(own, '/') - own) : 0;
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        if (text_format(candidate, sizeof candidate, "%.*s/%s/" PRELOAD_NAME, folder, own, beside[i]) &&
            realpath(candidate, path))
            return true;
    return realpath(LIBDIR "/" PRELOAD_NAME, path) != NULL;
}

/* First, because a profiler that is there already passes calls straight to PMPI. */
static bool add_preload(void)
{
    char path[PATH_MAX], *list;
    const char *before = getenv("LD_PRELOAD"), *problem = NULL;
    if (!find_preload(path))
        problem = "cannot find " LIBDIR "/" PRELOAD_NAME;
    else if (strpbrk(path, ": "))
        problem = "LD_PRELOAD can't name " PRELOAD_NAME " in a folder with a space or colon in its path";
    else if (asprintf(&list, "%s%s%s", path, text_is_blank(before) ? "" : ":", text_is_blank(before) ? "" : before) < 0)
        problem = "out of memory";
    else if (setenv("LD_PRELOAD", list, 1) == 0)
        free(list);
    if (problem && batch_is_first_process())
        warning("%s. The program runs unmeasured.", problem);
    return !problem;
}

/* A wrapper script or the program may change folder before MPI_Init. */
static void set_output(const char *given)
{
    char folder[PATH_MAX] = "", pattern[2 * PATH_MAX] = "";
    if (given[0] != '/' && getcwd(folder, sizeof folder - 1))
        text_join(folder, sizeof folder, "", "/");
    size_t used = 0;
    for (const char *letter = folder; *letter; pattern[used++] = *letter++)
        if (*letter == '%')
            pattern[used++] = '%';
    text_join(pattern, sizeof pattern, "", "%s", given);
    setenv("PM_MPI_OUTPUT", pattern, 1);
}

static int execute(char **program)
{
    execvp(program[0], program);
    const int error = errno;
    const bool is_here = !strchr(program[0], '/') && access(program[0], X_OK) == 0;
    if (error != ENOENT)
        warning("cannot run %s: %s", program[0], strerror(error));
    else if (program_kind(program[0]) != PROGRAM_MISSING)
        warning("cannot run %s: the interpreter that it names does not exist. Has the script Windows line ends?",
                program[0]);
    else
        warning("cannot run %s: there is no such program%s", program[0],
                is_here ? " on the PATH. Put ./ before its name" : "");
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Now, while the program and its libraries are still as they were. */
static void store_function_names(const char *path)
{
    char problem[256];
    struct functions functions = {0};
    struct reader *reader = reader_open(path, problem, sizeof problem);
    const bool named = reader && functions_load(&functions, reader) && functions.count > 0 && !functions.unnamed[0];
    reader_close(reader);
    struct writer *writer = named ? writer_resume(path) : NULL;
    writer_write(writer, &(struct rows){&functions_table, 0, functions.count, functions.rows, NULL}, 1, NULL);
    writer_close(writer);
    functions_free(&functions);
}

static int launch_program(char **program, bool as_json)
{
    bool functions = false;
    if (getenv("PM_MPI_FUNCTIONS"))
        parse_switch(getenv("PM_MPI_FUNCTIONS"), &functions);
    unsetenv(CLAIMED_VARIABLE);
    if (!add_preload() || !batch_is_first_process() || launch_find())
        return execute(program);
    const enum program_kind kind = program_kind(program[0]);
    if (kind == PROGRAM_STATIC)
        warning("%s is statically linked, so its MPI calls, library calls and functions can't be seen. It is measured "
                "as one node.",
                program[0]);
    struct launch *launch =
        kind == PROGRAM_MISSING || kind == PROGRAM_BROKEN || (kind == PROGRAM_MPI && !functions && !as_json)
            ? NULL
            : launch_create();
    if (!launch)
        return execute(program);
    const int output = as_json ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    supervisor_begin();
    const pid_t node_run = kind == PROGRAM_MPI ? -1 : node_run_start(launch, program);
    const int status = supervisor_run(execute, program);
    node_run_finish(launch, node_run, WIFSIGNALED(status));
    if (functions && launch->path[0])
        store_function_names(launch->path);
    if (as_json && launch->path[0] && dup2(output, STDOUT_FILENO) >= 0) {
        report_file(launch->path, NULL, &(struct presentation){.as_json = true});
        (void)fflush(stdout);
    }
    supervisor_exit(status);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"functions", no_argument, NULL, 'f'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    bool as_json = false;
    for (int option; (option = next_option(&run_command, argc, argv, "+o:", options)) != OPTIONS_END;) {
        if (option == 'j')
            as_json = true;
        else if (option == 'f')
            setenv("PM_MPI_FUNCTIONS", "1", 1);
        else if (!text_is_blank(optarg))
            set_output(optarg);
    }
    if (optind == argc)
        usage_error(&run_command, "run needs a program");
    return launch_program(argv + optind, as_json);
}

const struct command run_command = {
    .name = "run",
    .summary = "measure a program that was never linked with pm_mpi",
    .help =
        "Usage: pm-mpi run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
        "Measure a program from MPI_Init to MPI_Finalize, with its waits in MPI and its BLAS calls as regions.\n"
        "Start every rank with it. A program without MPI is measured as one node. The exit status is the program's.\n\n"
        "Options:\n"
        "  -o, --output FILE  write FILE in place of " DEFAULT_OUTPUT "; %j is the job's id\n"
        "  --functions        also sample where each thread runs, for the energy of each function\n"
        "  --json             when the program has ended, print what `report --json` would\n\n"
        "Examples:\n"
        "  mpirun -n 96 pm-mpi run -o run.h5 -- ./app input\n"
        "  srun pm-mpi run --functions -- ./select_gpu.sh ./app\n",
    .run = run,
};

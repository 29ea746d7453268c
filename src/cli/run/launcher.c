#include "cli/run/launcher.h"

#include "analysis/run/function_tables.h"
#include "cli/report/report.h"
#include "cli/run/program.h"
#include "cli/run/supervisor.h"
#include "cli/shared/command.h"
#include "common/archive/archive.h"
#include "common/base/executable.h"
#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/program_name.h"
#include "common/settings/site_file.h"
#include "common/shm/run_shm.h"
#include "common/store/writer.h"
#include "rank/launch.h"
#include "rank/node_monitor_link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRELOAD_NAME "libpmmpi_preload.so"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Looks beside this command first, so that an installation can be moved. `path` has PATH_MAX bytes. */
static bool find_preload(char *path)
{
    static const char *const beside[] = {"../lib", "../lib64", ".libs", "."};
    char command[PATH_MAX], candidate[PATH_MAX];
    const int folder = realpath("/proc/self/exe", command) ? (int)(strrchr(command, '/') - command) : 0;
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        if (text_format(candidate, sizeof candidate, "%.*s/%s/" PRELOAD_NAME, folder, command, beside[i]) &&
            realpath(candidate, path))
            return true;
    return realpath(LIBDIR "/" PRELOAD_NAME, path) != NULL;
}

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
        warning("%s. Only the energy of the whole run is measured.", problem);
    return !problem;
}

/* Returns only on failure, with the exit status that a shell would give. */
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

/* Writes the names and lines of the sampled functions into the run's file, before the program or its libraries can be
 * rebuilt. */
static void store_function_names(const char *path)
{
    char problem[256];
    struct function_tables functions = {0};
    struct result_reader *reader = result_reader_open(path, problem, sizeof problem);
    const bool named =
        reader && function_tables_load(&functions, reader) && functions.count > 0 && !functions.unnamed[0];
    result_reader_close(reader);
    struct writer *writer = named ? writer_resume(path) : NULL;
    const struct rows tables[] = {
        {.table = &function_sites_table, .count = functions.site_count, .data = functions.sites},
        {.table = &call_paths_table, .count = functions.path_count, .data = functions.paths},
        {.table = &source_lines_table, .count = functions.line_count, .data = functions.lines},
        {.table = &functions_table, .count = functions.count, .data = functions.rows}};
    writer_write(writer, tables, COUNT_OF(tables), NULL);
    writer_close(writer);
    function_tables_free(&functions);
}

static struct {
    struct job_identity job;
    struct settings settings;
    struct launch launch;    /* what the program's processes inherit */
    struct launch_shm *shm;  /* this launcher's, or an outer launcher's; may be NULL */
    struct run_shm *run_shm; /* shared with the node monitor; may be NULL */
} launcher;

static void enter_run(char **program, const char *output, bool expects_mpi)
{
    static struct run_entry entry;
    static struct run_join join;
    static struct run_begun begun;
    char problem[NOTE_SIZE] = "";
    run_entry_describe(&entry, RUN_OF_PROGRAM, &launcher.job, &launcher.settings, program, NULL);
    entry.expects_mpi = expects_mpi;
    /* One job can have several runs, one inside or after another, each with an output of its own. */
    entry.run_key = text_hash(entry.run_key, output ? output : "") | 1;
    if (!node_monitor_enter(&entry, &join.membership, problem, sizeof problem) &&
        job_identity_is_first(&launcher.job) && !expects_mpi)
        warning("%s, so this node is not measured.", problem);
    launcher.run_shm = segment_attach(&join.membership.shm);
    if (join.membership.socket_key && node_monitor_join(&join, &begun))
        launcher.launch.membership = join.membership;
}

/* The preload may send MPI messages only if every rank runs this same program file, so the file's identity is passed
 * on. */
static void record_program_file(const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    if (job_identity_all_ranks_are_launched() && executable_find(name, path) && stat(path, &status) == 0) {
        launcher.launch.program_device = status.st_dev;
        launcher.launch.program_inode = status.st_ino;
    }
}

/* Returns the path of the run's file if this process is the one to finish and report on it, and otherwise NULL. */
static const char *leave_run(bool was_killed)
{
    static struct run_left left;
    const struct run_leave leave = {.membership = launcher.launch.membership,
                                    .ending = was_killed ? RUN_WAS_CUT_SHORT : RUN_HAS_EXITED};
    const bool has_left = leave.membership.socket_key && node_monitor_leave(&leave, NULL, NULL, &left);
    if (launcher.shm && launcher.shm->owner)
        return job_identity_is_first(&launcher.job) && launcher.shm->path[0] ? launcher.shm->path : NULL;
    if (leave.membership.socket_key && !has_left && launcher.run_shm && !launcher.run_shm->was_cancelled &&
        job_identity_is_first(&launcher.job))
        warning(RUN_LOST_MESSAGE);
    return left.is_final && left.path[0] ? left.path : NULL;
}

static int execute_as_child(char **program)
{
    if (launcher.run_shm)
        launcher.run_shm->program = getpid();
    return execute(program);
}

static _Noreturn void supervise(char **program, bool prints_json)
{
    /* supervisor_run closes stdout in this process, so a copy is kept for the JSON. */
    const int output = prints_json ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    const int status = supervisor_run(execute_as_child, program);
    const char *path = leave_run(WIFSIGNALED(status));
    if (path && launcher.settings.functions)
        store_function_names(path);
    /* A signal counts as in a shell. */
    const int exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (path)
        archive_add_exit_status(launcher.settings.archive, writer_add_exit_status(path, exit_status), exit_status);
    if (path && prints_json && dup2(output, STDOUT_FILENO) >= 0) {
        report_file(path, &(struct presentation){.as_json = true});
        if (fflush(stdout) != 0 || ferror(stdout))
            warning("cannot write the JSON: %s. pm-mpi report --json %s gives it again", strerror(errno), path);
    }
    supervisor_exit(status);
}

int launcher_run(char **program, const char *output, bool prints_json)
{
    struct launch outer;
    enum program_kind kind = program_kind(program[0]);
    supervisor_reserve_standard_streams();
    unsetenv(INSIDE_RANK_VARIABLE);
    /* Without the preload, only the launcher can see an MPI program end. */
    if (!add_preload() && kind == PROGRAM_MPI)
        kind = PROGRAM_OTHER;
    launcher.job = job_identity_find();
    /* With no output of its own, a launcher inside another adds to the outer launcher's file. */
    const bool is_inner = launch_find(&outer) && !output, is_first = job_identity_is_first(&launcher.job);
    if (kind == PROGRAM_MISSING || kind == PROGRAM_BROKEN || launcher.job.is_spawned ||
        (is_inner && outer.job_key == launcher.job.key))
        return execute(program);

    launcher.launch = (struct launch){
        .job_key = launcher.job.key, .settings_fingerprint = settings_fingerprint(), .rank = launcher.job.rank};
    if (is_first && launcher.launch.settings_fingerprint != outer.settings_fingerprint)
        settings_load(&launcher.settings, API_PM);
    else
        settings_load_quietly(&launcher.settings);
    if (!launcher.settings.disable && program_matches(program, site_file_getenv("PM_MPI_EXCLUDE"))) {
        launcher.settings.disable = true;
        if (is_first && !launcher.settings.quiet)
            warning("PM_MPI_EXCLUDE names %s, so it is not measured. Set PM_MPI_EXCLUDE= to measure it.",
                    program_name(program));
    }
    if (is_inner && (launcher.shm = segment_attach(&outer.shm)))
        launcher.launch.shm = outer.shm;
    const bool is_measured =
        !launcher.settings.disable && (!is_inner || launch_take_over(&outer, launcher.shm, launcher.job.key, is_first));
    if (is_measured && kind == PROGRAM_STATIC && is_first)
        warning("%s is statically linked, so its MPI calls, library calls and functions can't be seen. Its energy is "
                "measured from its start to its end.",
                program[0]);
    if (is_measured)
        enter_run(program, output, kind == PROGRAM_MPI);
    record_program_file(program[0]);

    /* The preload sees an MPI program end, so the launcher can exec it and leave no extra process. The first process
     * still waits if it has work to do afterwards. */
    const bool waits =
        is_measured && (kind != PROGRAM_MPI || (is_first && (prints_json || launcher.settings.functions)));
    if (waits && !launcher.shm)
        launcher.shm = segment_create(sizeof *launcher.shm, &launcher.launch.shm);
    launcher.launch.exec_pid = !waits && launcher.launch.membership.socket_key ? getpid() : 0;
    launch_publish(&launcher.launch);
    if (!waits)
        return execute(program);
    supervise(program, prints_json);
}

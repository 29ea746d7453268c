/* Makes one of the tuner's runs, and reads its files. */
#include "analysis/comparison/compared_run.h"
#include "analysis/job/job.h"
#include "cli/tune/child.h"
#include "cli/tune/command_words.h"
#include "cli/tune/tuning.h"
#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/site_file.h"
#include "rank/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Unless the user says otherwise, a run is taken to hang after this many times the longest time that could win. */
#define HUNG_FACTOR 3.0
#define HUNG_FACTOR_WITHOUT_LIMIT 10.0
#define SHORTEST_TIMEOUT_S 10.0

#define RUN_NAME "run-%03d"
#define OWN_NODE_SUFFIX "-node.h5"

const struct tuning_run *tuning_reference(const struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->trials.count; i++)
        if (tuning->list[i].outcome == OUTCOME_GOOD)
            return &tuning->runs[i];
    return NULL;
}

double tuning_work_of(const struct tuning *tuning, const struct tuning_run *run)
{
    const struct work *work = &(tuning_reference(tuning) ? tuning_reference(tuning) : run)->work;
    return work_is_known(work) ? work_in(&run->work, work->unit) : 1;
}

static const char *path_of(const struct tuning *tuning, int number, const char *suffix, char *path)
{
    text_format(path, PATH_MAX, "%s/" RUN_NAME "%s", tuning->full_folder, number, suffix);
    return path;
}

/* A run that was under way when an earlier tuner was killed keeps its number and its files. */
static int create_log(const struct tuning *tuning, int *number)
{
    char path[PATH_MAX];
    int log;
    *number = (int)tuning->trials.count + 1;
    while ((log = open(path_of(tuning, *number, ".log", path), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
                       0666)) < 0 &&
           errno == EEXIST)
        ++*number;
    if (log < 0)
        exit(failure("cannot write %s: %s", path, strerror(errno)));
    return log;
}

/* The user's own tags come first. */
static void set_tags(const struct choices *choices, int setting)
{
    static const char *own;
    if (!own)
        own = duplicate(site_file_getenv("PM_MPI_TAGS") ? site_file_getenv("PM_MPI_TAGS") : "");
    char tags[TAGS_SIZE], value[64];
    text_copy(tags, sizeof tags, own);
    for (int i = 0; i < choices->count; i++) {
        text_copy(value, sizeof value,
                  *choices_value(choices, setting, i) ? choices_value(choices, setting, i) : "(none)");
        for (char *letter = value; (letter = strpbrk(letter, ",;= \t\n\"'"));)
            *letter = '_';
        text_join(tags, sizeof tags, ",", "%s=%s", choices->list[i].name, value);
    }
    setenv("PM_MPI_TAGS", tags, 1);
}

/* Without srun or mpirun in sight, a launcher measures this node while the command runs. The launcher's preload also
 * reaches the command's MPI programs. Those are kept from knowing of the launcher, so each writes a file of its own. */
static char **measured_words(const struct tuning *tuning, int setting, int number)
{
    char self[PATH_MAX] = "pm-mpi", path[PATH_MAX], steps[2 * PATH_MAX] = "PM_MPI_OUTPUT=", node[2 * PATH_MAX];
    char *const step_pattern = steps + strlen(steps);
    if (!realpath("/proc/self/exe", self))
        text_copy(self, sizeof self, "pm-mpi");
    batch_escape(path_of(tuning, number, ".h5", path), step_pattern, sizeof steps - strlen(steps));
    batch_escape(path_of(tuning, number, OWN_NODE_SUFFIX, path), node, sizeof node);
    setenv("PM_MPI_OUTPUT", step_pattern, 1);
    set_tags(&tuning->choices, setting);
    char **words = command_words_fill(tuning->pattern, &tuning->choices, setting),
         **measured = command_words_measure_tasks(words, self);
    if (!measured)
        measured = command_words_join(
            (const char *const[]){self, "run", "-o", node, "--", "env", "-u", LAUNCH_VARIABLE, steps, NULL}, words);
    command_words_free(words);
    return measured;
}

/* Sets the run's problem if the file has a flaw. The longest of a script's job steps describes the run. */
static void take_job_step(struct tuning_run *run, const char *path, bool needs_energy, double *longest_s)
{
    struct compared_run step;
    char problem[128];
    if (!compared_run_load(&step, path, problem, sizeof problem)) {
        text_format(run->problem, sizeof run->problem, "its file can't be read: %s", problem);
        return;
    }
    const char *flaw = needs_energy ? compared_run_flaw(&step) : compared_run_time_flaw(&step);
    if (flaw)
        text_copy(run->problem, sizeof run->problem, flaw);
    if (step.time_s > *longest_s) {
        const struct run_attributes *attributes = &step.attributes;
        *longest_s = step.time_s;
        run->conditions = step.conditions;
        text_copy(run->basis, sizeof run->basis, step.basis);
        text_format(run->shape, sizeof run->shape, "%d %d %d %s", attributes->nodes, attributes->ranks,
                    attributes->threads_per_rank, attributes->affinity);
    }
    compared_run_free(&step);
}

static void read_files(const struct tuning *tuning, struct tuning_run *run)
{
    char pattern[64], node[PATH_MAX], path[PATH_MAX], problem[PATH_MAX];
    struct job job = {0};
    glob_t files;
    text_format(pattern, sizeof pattern, RUN_NAME "{,.*}.h5", run->number);
    sysfs_find(&files, tuning->full_folder, pattern);
    path_of(tuning, run->number, OWN_NODE_SUFFIX, node);
    if (files.gl_pathc == 0) {
        globfree(&files);
        run->is_of_own_node = rename(node, path_of(tuning, run->number, ".h5", path)) == 0;
        sysfs_find(&files, tuning->full_folder, pattern);
    }
    unlink(node);
    double longest_s = 0;
    bool is_read = files.gl_pathc > 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        take_job_step(run, files.gl_pathv[i], tuning->goal != GOAL_TIME, &longest_s);
        is_read &= job_add(&job, files.gl_pathv[i], problem, sizeof problem);
    }
    if (is_read && job_sum(&job, problem, sizeof problem)) {
        run->energy_j = job.coverage >= WHOLE_COVERAGE ? job.energy_j[COMPONENT_TOTAL] : NAN;
        run->time_s = job.time_s;
        run->work = job.work;
        run->estimated = job.estimated;
    } else if (!run->problem[0]) {
        text_copy(run->problem, sizeof run->problem, "it left no result file");
    }
    job_free(&job);
    globfree(&files);
}

static void judge(const struct tuning *tuning, struct trial *trial, struct tuning_run *run)
{
    const struct tuning_run *reference = tuning_reference(tuning);
    const double work = tuning_work_of(tuning, run), joules = run->energy_j / work;
    trial->time_s = run->time_s / work;
    const double costs[GOAL_COUNT] = {
        [GOAL_ENERGY] = joules, [GOAL_TIME] = trial->time_s, [GOAL_ENERGY_DELAY] = joules * trial->time_s};
    trial->cost = costs[tuning->goal];
    if (run->problem[0])
        return;
    if (reference && tuning->goal != GOAL_TIME && strcmp(run->basis, reference->basis) != 0)
        text_format(run->problem, sizeof run->problem, "its energy is that of %s, not of %s", run->basis,
                    reference->basis);
    else if (reference && isnan(work))
        text_format(run->problem, sizeof run->problem, "it gave no work in %s", reference->work.unit);
    else if (!(trial->cost > 0 && trial->time_s > 0))
        text_copy(run->problem, sizeof run->problem, "too short for its meters");
}

/* Also gives how much of the budget is left. */
static double timeout_of(const struct tuning *tuning, double *left_s)
{
    double longest_s = NAN;
    *left_s = tuning->plan.budget_s;
    for (const struct trial *trial = tuning->list; trial < tuning->list + tuning->trials.count; trial++) {
        *left_s -= trial->wall_s;
        if (trial->setting == BASELINE && trial->outcome == OUTCOME_GOOD)
            longest_s = fmax(longest_s, trial->wall_s);
    }
    if (!isnan(tuning->timeout_s) || isnan(longest_s))
        return fmin(tuning->timeout_s, INFINITY);
    const double slowdown = tuning->plan.most_slowdown;
    return fmax(SHORTEST_TIMEOUT_S,
                longest_s * (isinf(slowdown) ? HUNG_FACTOR_WITHOUT_LIMIT : HUNG_FACTOR * (1 + slowdown)));
}

void tuning_run_next(struct tuning *tuning)
{
    struct trial *trial = &tuning->list[tuning->trials.count];
    struct tuning_run *run = &tuning->runs[tuning->trials.count];
    *run = (struct tuning_run){.energy_j = NAN, .time_s = NAN, .conditions = conditions_of_run(NULL, 0, NULL, 0)};
    double left_s;
    const double timeout_s = timeout_of(tuning, &left_s);
    const int log = create_log(tuning, &run->number);
    char **words = measured_words(tuning, trial->setting, run->number), *line = command_words_quote(words);
    dprintf(log, "%s\n", line);
    const struct child_end end = child_run(words, log, fmin(timeout_s, left_s));
    close(log);
    free(line);
    command_words_free(words);
    if (end.interrupt) {
        warning("stopped. Give the same command again to go on from here");
        exit(128 + end.interrupt);
    }
    const bool is_cut = end.was_late && left_s < timeout_s;
    if (end.was_late)
        text_format(run->problem, sizeof run->problem, "stopped after %s%s", show_seconds(end.wall_s).text,
                    is_cut ? ", at the end of the budget" : "");
    else if (end.status != 0)
        text_format(run->problem, sizeof run->problem, "exited with status %d", end.status);
    else
        read_files(tuning, run);
    judge(tuning, trial, run);
    trial->wall_s = end.wall_s;
    trial->outcome = run->problem[0] ? OUTCOME_FAILED : OUTCOME_GOOD;
    if (is_cut)
        trial->outcome = OUTCOME_CUT;
    tuning->trials.count++;
}

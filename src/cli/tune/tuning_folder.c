/* The tuner's folder, and the file in it from which a tuning goes on after a kill. */
#include "cli/shared/output.h"
#include "cli/tune/tuning.h"
#include "common/base/text.h"
#include "common/settings/job_identity.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define STATE_FILE "tuning.json"

enum { STATE_VERSION = 1 };

const char *const goal_names[GOAL_COUNT] = {"energy", "time", "energy-delay"};
const char *const stage_names[STAGE_COUNT] = {"warm-up", "search", "confirmation"};
static const char *const outcome_names[OUTCOME_COUNT] = {"good", "failed", "cut"};

/* All that must be the same for earlier runs to count. The budget and the number of runs may grow. */
static json_t *question_json(const struct tuning *tuning)
{
    json_t *words = json_array(), *choices = json_array();
    for (char **word = tuning->pattern; *word; word++)
        json_array_append_new(words, json_text(*word));
    for (const struct choice *choice = tuning->choices.list; choice < tuning->choices.list + tuning->choices.count;
         choice++) {
        json_t *values = json_array();
        for (int i = 0; i < choice->count; i++)
            json_array_append_new(values, json_text(choice->values[i]));
        json_array_append_new(choices, json_pack("{ssso}", "name", choice->name, "values", values));
    }
    return json_pack("{sososssoso}", "command", words, "try", choices, "goal", goal_names[tuning->goal], "max_slowdown",
                     json_measured(tuning->plan.most_slowdown), "work", json_text(getenv("PM_MPI_WORK")));
}

json_t *tuning_runs_json(const struct tuning *tuning)
{
    json_t *list = json_array();
    for (size_t i = 0; i < tuning->trials.count; i++) {
        const struct trial *trial = &tuning->list[i];
        const struct tuning_run *run = &tuning->runs[i];
        json_t *object =
            json_pack("{si so ss si ss so so so so sb so sb so}", "number", run->number, "setting",
                      choices_json(&tuning->choices, trial->setting), "stage", stage_names[trial->stage], "round",
                      trial->round, "outcome", outcome_names[trial->outcome], "problem", json_text(run->problem),
                      "energy_j", json_measured(run->energy_j), "time_s", json_measured(run->time_s), "wall_s",
                      json_measured(trial->wall_s), "estimated", run->estimated, "basis", json_text(run->basis),
                      "own_node_only", run->is_of_own_node, "conditions", json_conditions(&run->conditions));
        json_set_work(object, &run->work, run->energy_j, run->time_s);
        json_array_append_new(list, object);
    }
    return list;
}

static int write_state(FILE *out, const void *context)
{
    const struct tuning *tuning = context;
    json_t *runs = tuning_runs_json(tuning);
    for (size_t i = 0; i < tuning->trials.count; i++) {
        const struct trial *trial = &tuning->list[i];
        json_object_set_new(json_array_get(runs, i), "search",
                            json_pack("{sisisisososo}", "setting", trial->setting, "candidate", trial->candidate,
                                      "pairs", trial->pairs, "cost", json_measured(trial->cost), "time_s",
                                      json_measured(trial->time_s), "shape", json_text(tuning->runs[i].shape)));
    }
    json_t *state = json_pack("{sisIsoso}", "version", STATE_VERSION, "seed", (json_int_t)tuning->plan.seed, "question",
                              question_json(tuning), "runs", runs);
    /* Numbers are written exactly, so that a resumed search decides as the first did. */
    const bool is_written = json_dumpf(state, out, JSON_INDENT(1)) == 0 && fflush(out) == 0;
    json_decref(state);
    return is_written ? EXIT_SUCCESS : failure("cannot write %s/" STATE_FILE ": %s", tuning->folder, strerror(errno));
}

int tuning_save(const struct tuning *tuning)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/" STATE_FILE, tuning->full_folder);
    return output_write(path, write_state, tuning);
}

static double number_at(const json_t *object, const char *key)
{
    return json_is_number(json_object_get(object, key)) ? json_number_value(json_object_get(object, key)) : NAN;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_is_string(json_object_get(object, key)) ? json_string_value(json_object_get(object, key)) : "";
}

/* Returns `count` if the name is not in the list. */
static unsigned index_of(const char *name, const char *const *names, unsigned count)
{
    unsigned index = 0;
    while (index < count && strcmp(name, names[index]) != 0)
        index++;
    return index;
}

static bool is_below(int value, int limit)
{
    return value >= 0 && value < limit;
}

static bool read_run(json_t *object, int settings, struct trial *trial, struct tuning_run *run)
{
    const json_t *search = json_object_get(object, "search");
    *trial = (struct trial){.stage = index_of(text_at(object, "stage"), stage_names, STAGE_COUNT),
                            .outcome = index_of(text_at(object, "outcome"), outcome_names, OUTCOME_COUNT),
                            .cost = number_at(search, "cost"),
                            .time_s = number_at(search, "time_s"),
                            .wall_s = number_at(object, "wall_s")};
    *run = (struct tuning_run){.energy_j = number_at(object, "energy_j"),
                               .time_s = number_at(object, "time_s"),
                               .estimated = json_is_true(json_object_get(object, "estimated")),
                               .is_of_own_node = json_is_true(json_object_get(object, "own_node_only"))};
    text_copy(run->problem, sizeof run->problem, text_at(object, "problem"));
    text_copy(run->basis, sizeof run->basis, text_at(object, "basis"));
    text_copy(run->shape, sizeof run->shape, text_at(search, "shape"));
    work_add(&run->work, number_at(object, "work"), text_at(object, "work_unit"));
    for (int i = 0; i < CONDITION_COUNT; i++)
        run->conditions.of[i] = number_at(json_object_get(object, "conditions"), condition_kinds[i].key);
    return json_unpack(object, "{sisi s{sisisi}}", "number", &run->number, "round", &trial->round, "search", "setting",
                       &trial->setting, "candidate", &trial->candidate, "pairs", &trial->pairs) == 0 &&
           is_below(trial->setting, settings) && is_below(trial->candidate, settings) &&
           is_below(trial->round, MAX_TRIALS) && is_below(trial->pairs, MAX_TRIALS) && trial->stage < STAGE_COUNT &&
           trial->outcome < OUTCOME_COUNT && trial->wall_s >= 0 &&
           (trial->outcome != OUTCOME_GOOD || (trial->cost > 0 && trial->time_s > 0));
}

static void resume(struct tuning *tuning, const char *path)
{
    json_t *state = json_load_file(path, 0, NULL), *question = question_json(tuning),
           *runs = json_object_get(state, "runs");
    bool is_whole =
        number_at(state, "version") == STATE_VERSION && json_is_array(runs) && json_array_size(runs) <= MAX_TRIALS;
    const bool is_same = json_equal(question, json_object_get(state, "question"));
    bool has_good_run = false;
    for (size_t i = 0; is_whole && i < json_array_size(runs); i++) {
        is_whole = read_run(json_array_get(runs, i), is_same ? tuning->plan.settings : MAX_SETTINGS, &tuning->list[i],
                            &tuning->runs[i]);
        has_good_run |= tuning->list[i].outcome == OUTCOME_GOOD;
    }
    if (!is_whole)
        exit(failure("%s/" STATE_FILE " is damaged, or was not written by this pm-mpi. Choose another folder with -o",
                     tuning->folder));
    if (has_good_run && !is_same)
        exit(failure("%s holds a tuning with another command, other values or another goal or limit. Choose another "
                     "folder with -o",
                     tuning->folder));
    /* If nothing has worked yet, the user has probably mended the command or its input. */
    if (has_good_run) {
        tuning->trials.count = json_array_size(runs);
        tuning->plan.seed = (uint64_t)json_integer_value(json_object_get(state, "seed"));
        warning("going on from the %zu run%s in %s", tuning->trials.count, plural((double)tuning->trials.count),
                tuning->folder);
    }
    json_decref(question);
    json_decref(state);
}

void tuning_open_folder(struct tuning *tuning)
{
    char path[PATH_MAX];
    if (output_make_folder(tuning->folder) != EXIT_SUCCESS)
        exit(EXIT_FAILURE);
    /* The lock lasts as long as this process. A file system that has no locks is used without one. */
    const int folder = open(tuning->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || !realpath(tuning->folder, tuning->full_folder))
        exit(failure("cannot use the folder %s: %s", tuning->folder, strerror(errno)));
    if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        exit(failure("another tuner is using %s. Choose another folder with -o", tuning->folder));
    tuning->trials.list = tuning->list;
    /* The seed must survive being read as a double. */
    tuning->plan.seed = job_identity_unique_key() >> 12;
    text_format(path, sizeof path, "%s/" STATE_FILE, tuning->full_folder);
    if (access(path, F_OK) == 0)
        resume(tuning, path);
}

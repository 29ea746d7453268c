/* One use of `pm-mpi tune`: what was asked, the runs so far, and the functions of the folder's files. */
#ifndef CLI_TUNE_TUNING_H
#define CLI_TUNE_TUNING_H

#include "analysis/tuning/search.h"
#include "cli/shared/presentation.h"
#include "cli/tune/choices.h"
#include "common/settings/work.h"

#include <limits.h>

enum goal { GOAL_ENERGY, GOAL_TIME, GOAL_ENERGY_DELAY, GOAL_COUNT };
extern const char *const goal_names[GOAL_COUNT], *const stage_names[STAGE_COUNT];

/* What a run's files say, beyond its struct trial. */
struct tuning_run {
    int number;        /* in the names of its files */
    char problem[160]; /* empty for a good run */
    double energy_j, time_s;
    struct work work;
    char basis[64];
    char shape[512]; /* its nodes, ranks, threads and affinity */
    bool estimated,
        is_of_own_node; /* the second if only the tuner's node was measured, for want of a launcher or MPI */
    struct conditions conditions;
};

struct tuning {
    struct choices choices;
    char **pattern; /* the user's command */
    enum goal goal;
    struct search_plan plan;
    double timeout_s; /* NaN unless the user gave it */
    const char *folder;
    char full_folder[PATH_MAX];

    struct trial list[MAX_TRIALS];
    struct tuning_run runs[MAX_TRIALS];
    struct trials trials; /* of `list` */
    enum search_state state;
};

/* The first good run, with whose basis and unit of work the others must agree. NULL if there is none. */
const struct tuning_run *tuning_reference(const struct tuning *tuning);

/* The run's work in the reference run's unit: 1 if that has no work, and NaN if the units don't agree. */
double tuning_work_of(const struct tuning *tuning, const struct tuning_run *run);

/* Runs the trial after the last in the list, and fills in its results and its struct tuning_run. Ends the process if it
 * is told to stop meanwhile. */
void tuning_run_next(struct tuning *tuning);

/* Makes and locks the folder, and takes the runs of an earlier tuning there. Exits if that had another command, choices
 * or goal. */
void tuning_open_folder(struct tuning *tuning);

/* Saves the runs so far, and returns an exit status. */
int tuning_save(const struct tuning *tuning);

/* The runs, as they are saved. */
json_t *tuning_runs_json(const struct tuning *tuning);

/* Calls `note` with a sentence for each value that had no effect. */
void tuning_find_idle_values(const struct tuning *tuning,
                             void (*note)(void *context, int choice, int index, const char *sentence), void *context);

/* The functions of a struct renderer whose data is a struct tuning. */
void tuning_print(struct document *doc, const void *data);
json_t *tuning_json(const void *data);

#endif

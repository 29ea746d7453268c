/* The tuner's runs, and each setting's effect as they show it. */
#ifndef ANALYSIS_TUNING_TRIALS_H
#define ANALYSIS_TUNING_TRIALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BASELINE = 0, MAX_SETTINGS = 256, MAX_TRIALS = 4096 };

enum stage { STAGE_WARM_UP, STAGE_SEARCH, STAGE_CONFIRMATION, STAGE_COUNT };

/* A run that the budget cut short says nothing of its setting. */
enum outcome { OUTCOME_GOOD, OUTCOME_FAILED, OUTCOME_CUT, OUTCOME_COUNT };

struct trial {
    int setting;
    enum stage stage;
    int round;            /* of the search, or the number of the pair; from 1 */
    int candidate, pairs; /* in a confirmation: the setting that is paired, and how many pairs are planned */

    enum outcome outcome;
    double cost, time_s; /* positive in a good run; for each unit of work, if there is work */
    double wall_s;       /* from the command's start to its end */
};

struct trials {
    const struct trial *list;
    size_t count;
};

enum measure { MEASURE_COST, MEASURE_TIME, MEASURE_COUNT };

/* Each measure's logarithm is taken to be a setting's effect, plus a round's effect, plus noise. The rounds' effects
 * take up the machine's drift. */
struct effects {
    struct effect {
        int runs;
        double of[MEASURE_COUNT]; /* less the baseline's; NaN if either has no run */
    } settings[MAX_SETTINGS];
    double noise[MEASURE_COUNT]; /* the standard deviation of one run */
};

/* From the good runs of the search's first rounds. Not thread-safe. */
void effects_estimate(struct effects *effects, const struct trials *trials, int rounds);

/* The standard error of the difference between two settings' effects. */
double effects_error(const struct effects *effects, enum measure measure, int first, int second);

int trials_failures(const struct trials *trials, int setting);

#endif

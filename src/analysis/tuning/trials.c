#include "analysis/tuning/trials.h"

#include <math.h>
#include <string.h>

/* This guess counts as one degree of freedom, so that a few runs that happen to agree don't make the search bold. */
#define GUESSED_NOISE 0.07

/* The fit is exact after a few sweeps if no setting was dropped, and converges fast otherwise. */
enum { SWEEPS = 8 };
enum factor { BY_SETTING, BY_ROUND, FACTORS };

struct level {
    double effect, sum;
    int runs;
};

struct fit {
    struct observation {
        struct level *levels[FACTORS];
        double value;
    } observations[MAX_TRIALS];
    size_t count;
    struct level settings[MAX_SETTINGS], rounds[MAX_TRIALS + 1];
};

static double residual_of(const struct observation *observation)
{
    return observation->value - observation->levels[BY_SETTING]->effect - observation->levels[BY_ROUND]->effect;
}

/* Sets each of one factor's effects to the mean of what the other factor leaves. Returns how many levels have runs. */
static int sweep(const struct fit *fit, enum factor factor)
{
    int used = 0;
    for (size_t i = 0; i < fit->count; i++)
        *fit->observations[i].levels[factor] = (struct level){0};
    for (const struct observation *seen = fit->observations; seen < fit->observations + fit->count; seen++) {
        struct level *own = seen->levels[factor];
        used += own->runs == 0;
        own->sum += seen->value - seen->levels[FACTORS - 1 - factor]->effect;
        own->effect = own->sum / ++own->runs;
    }
    return used;
}

static void estimate_measure(struct effects *effects, const struct trials *trials, int rounds, enum measure measure)
{
    static struct fit fit;
    fit.count = 0;
    memset(fit.settings, 0, sizeof fit.settings);
    memset(fit.rounds, 0, (size_t)(rounds + 1) * sizeof *fit.rounds);
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++)
        if (trial->stage == STAGE_SEARCH && trial->outcome == OUTCOME_GOOD && trial->round <= rounds)
            fit.observations[fit.count++] =
                (struct observation){{&fit.settings[trial->setting], &fit.rounds[trial->round]},
                                     log(measure == MEASURE_COST ? trial->cost : trial->time_s)};
    int levels = 0;
    for (int i = 0; i < SWEEPS; i++) {
        levels = sweep(&fit, BY_SETTING);
        levels += sweep(&fit, BY_ROUND);
    }
    double squares = GUESSED_NOISE * GUESSED_NOISE;
    for (size_t i = 0; i < fit.count; i++)
        squares += pow(residual_of(&fit.observations[i]), 2);
    const double freedom = (double)fit.count - (levels - 1);
    effects->noise[measure] = sqrt(squares / (fmax(0, freedom) + 1));
    const struct level *baseline = &fit.settings[BASELINE];
    for (int i = 0; i < MAX_SETTINGS; i++) {
        effects->settings[i].runs = fit.settings[i].runs;
        effects->settings[i].of[measure] =
            fit.settings[i].runs && baseline->runs ? fit.settings[i].effect - baseline->effect : NAN;
    }
}

void effects_estimate(struct effects *effects, const struct trials *trials, int rounds)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        estimate_measure(effects, trials, rounds, measure);
}

double effects_error(const struct effects *effects, enum measure measure, int first, int second)
{
    return effects->noise[measure] * sqrt(1.0 / effects->settings[first].runs + 1.0 / effects->settings[second].runs);
}

int trials_failures(const struct trials *trials, int setting)
{
    int failures = 0;
    for (const struct trial *trial = trials->list; trial < trials->list + trials->count; trial++)
        failures += trial->setting == setting && trial->outcome == OUTCOME_FAILED;
    return failures;
}

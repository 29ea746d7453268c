/* Finds the values that had no effect, as when a batch system ignores a request for a frequency. */
#include "analysis/statistics.h"
#include "cli/tune/command_words.h"
#include "cli/tune/tuning.h"
#include "common/base/text.h"

#include <string.h>

/* Clocks or caps that differ by less than this share are the same. */
#define SAME_SHARE 0.02

/* Energies or times differ if they do so by this many standard errors. */
#define CLEAR_ERRORS 2.0

/* What the runs with one value show against those with the first value, the other choices being alike. */
struct contrast {
    int pairs;
    bool shape_differs, is_proved; /* the second if it alone makes the setting that won */
    struct moments conditions[CONDITION_COUNT], changes[CONDITION_COUNT];
    bool is_one_sided[CONDITION_COUNT]; /* as when only one of the values gives a cap */
    double differences[MEASURE_COUNT], variances[MEASURE_COUNT];
};

/* Returns the setting's first good run, or NULL, and gives the means of its conditions. */
static const struct tuning_run *look_at(const struct tuning *tuning, int setting, struct conditions *conditions)
{
    const struct tuning_run *first = NULL;
    struct moments means[CONDITION_COUNT] = {0};
    for (size_t i = 0; i < tuning->trials.count; i++) {
        if (tuning->list[i].setting != setting || tuning->list[i].outcome != OUTCOME_GOOD)
            continue;
        first = first ? first : &tuning->runs[i];
        for (int condition = 0; condition < CONDITION_COUNT; condition++)
            moments_add(&means[condition], tuning->runs[i].conditions.of[condition]);
    }
    for (int condition = 0; condition < CONDITION_COUNT; condition++)
        conditions->of[condition] = moments_mean(&means[condition]);
    return first;
}

static void add_pair(struct contrast *contrast, const struct tuning *tuning, const struct effects *effects, int setting,
                     int base)
{
    struct conditions own, others;
    const struct tuning_run *run = look_at(tuning, setting, &own), *base_run = look_at(tuning, base, &others);
    if (!run || !base_run ||
        isnan(effects->settings[setting].of[MEASURE_COST] - effects->settings[base].of[MEASURE_COST]))
        return;
    contrast->pairs++;
    contrast->shape_differs |= strcmp(run->shape, base_run->shape) != 0;
    for (int i = 0; i < CONDITION_COUNT; i++) {
        moments_add(&contrast->conditions[i], own.of[i]);
        moments_add(&contrast->changes[i], own.of[i] / others.of[i] - 1);
        contrast->is_one_sided[i] |= !isnan(own.of[i]) != !isnan(others.of[i]);
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        contrast->differences[measure] += effects->settings[setting].of[measure] - effects->settings[base].of[measure];
        contrast->variances[measure] += pow(effects_error(effects, measure, setting, base), 2);
    }
}

static bool differs(const struct contrast *contrast, int condition)
{
    return contrast->is_one_sided[condition] || fabs(contrast->changes[condition].mean) > SAME_SHARE;
}

/* Lists the recorded caps, or else clocks, if none of them differs. */
static void list_unchanged(const struct contrast *contrast, bool caps, char *list, size_t size)
{
    struct conditions unchanged;
    bool any_differs = false;
    for (int i = 0; i < CONDITION_COUNT; i++) {
        const bool is_of_kind = condition_kinds[i].is_cap == caps;
        unchanged.of[i] = is_of_kind ? moments_mean(&contrast->conditions[i]) : NAN;
        any_differs |= is_of_kind && differs(contrast, i);
    }
    list[0] = '\0';
    if (!any_differs)
        conditions_describe(&unchanged, list, size);
}

static bool mentions_any(const struct tuning *tuning, const struct choice *choice, const char *const *texts)
{
    for (; *texts; texts++)
        if (command_words_mention(tuning->pattern, choice, *texts))
            return true;
    return false;
}

/* False if the value had an effect, or if that is not known. */
static bool describe(const struct tuning *tuning, const struct choice *choice, int index,
                     const struct contrast *contrast, char *sentence, size_t size)
{
    char unchanged[256] = "";
    const bool asks_for_clock =
        mentions_any(tuning, choice, (const char *const[]){"cpu-freq", "gpu-freq", "cpu_freq", "hz", "srange", NULL});
    const bool asks_for_cap =
        mentions_any(tuning, choice, (const char *const[]){"gpu-power", "power-cap", "power_cap", "watts", NULL});
    if (asks_for_clock || asks_for_cap)
        list_unchanged(contrast, asks_for_cap, unchanged, sizeof unchanged);
    if (unchanged[0]) {
        text_format(sentence, size,
                    "%s=%s had no effect: it ran with the same %s as %s=%s (%s). The system may ignore the request.",
                    choice->name, choice->values[index], asks_for_cap ? "caps" : "clocks", choice->name,
                    choice->values[0], unchanged);
        return true;
    }
    bool any_differs = contrast->pairs == 0 || contrast->shape_differs || contrast->is_proved;
    for (int i = 0; i < CONDITION_COUNT; i++)
        any_differs |= differs(contrast, i);
    for (int i = 0; i < MEASURE_COUNT; i++)
        any_differs |= fabs(contrast->differences[i]) > CLEAR_ERRORS * sqrt(contrast->variances[i]);
    text_format(sentence, size,
                "%s=%s had no effect that could be seen. Beside %s=%s, it changed no recorded rank, thread, binding, "
                "clock or cap, and its cost and time are within the noise.",
                choice->name, choice->values[index], choice->name, choice->values[0]);
    return !any_differs;
}

void tuning_find_idle_values(const struct tuning *tuning,
                             void (*note)(void *context, int choice, int index, const char *sentence), void *context)
{
    const struct choices *choices = &tuning->choices;
    const int winner =
        tuning->state == SEARCH_FOUND_SAVING ? search_confirmation(&tuning->plan, &tuning->trials).setting : BASELINE;
    struct effects effects;
    effects_estimate(&effects, &tuning->trials, MAX_TRIALS);
    for (int choice = 0; choice < choices->count; choice++) {
        for (int index = 1; index < choices->list[choice].count; index++) {
            struct contrast contrast = {.is_proved = winner == choices_change(choices, BASELINE, choice, index)};
            char sentence[1024];
            for (int setting = 0; setting < tuning->plan.settings; setting++)
                if (choices_index(choices, setting, choice) == index)
                    add_pair(&contrast, tuning, &effects, setting, choices_change(choices, setting, choice, 0));
            if (describe(tuning, &choices->list[choice], index, &contrast, sentence, sizeof sentence))
                note(context, choice, index, sentence);
        }
    }
}

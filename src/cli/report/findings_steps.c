/* Findings about steps that stand out. */
#include "cli/report/findings.h"

#include "analysis/run/old_log.h"
#include "common/base/units.h"

#include <inttypes.h>

/* A log of pm_mpi_lib reads a counter that updates ten times a second, so shorter steps are judged by their time. */
#define SHORTEST_LOGGED_STEP_S 0.3

#define REMEDY " If that is output, a restart file or a rebuilt list, try doing it less often."

static const char *ordinal(int64_t number)
{
    const int64_t last = number % 100 / 10 == 1 ? 0 : number % 10;
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    return last >= 1 && last <= 3 ? endings[last] : endings[0];
}

/* One decimal place for a ratio that rounds to less than 10, and otherwise none. */
static int decimals(double ratio)
{
    return ratio < 9.95;
}

static void note_period(struct findings *findings, int64_t period, const int32_t *substep)
{
    struct finding *finding = &findings->list[findings->count - 1];
    finding->period = period;
    finding->has_substep = substep != NULL;
    finding->substep = substep ? *substep : 0;
}

static void add_recurrence(struct findings *findings, const struct result *result, const struct recurrence *found)
{
    char *text = findings_add(
        findings, "steps",
        "a substep that takes over 3 times its median in 4 or more evenly spaced steps, for over 1% of the time");
    FINDING_APPEND(text,
                   "In every %" PRId64 "%s step, from step %" PRId64 ", substep %s takes %s, far longer than usual.",
                   found->period, ordinal(found->period), found->first_step,
                   result_substep_title(result, found->substep).text, show_seconds(found->typical_s).text);
    if (isnan(found->excess_j))
        FINDING_APPEND(text, " The excess is %s of the run's time.",
                       show_percent(found->excess_s / result->last.time_s).text);
    else
        FINDING_APPEND(text, " The excess is about %s, or %s of the run's energy.", show_joules(found->excess_j).text,
                       show_percent(found->excess_j / result_joules(result)).text);
    FINDING_APPEND(text, REMEDY);
    note_period(findings, found->period, &found->substep);
}

static void add_spikes(struct findings *findings, const struct result *result, const struct spikes *spikes,
                       bool is_lowest, bool by_time)
{
    char *text = findings_add(findings, "steps",
                              is_lowest ? "steps over 3 times the median; a period holds for 80% of them"
                                        : "steps over twice the typical one of those");
    const char *verb = by_time ? "take" : "use";
    if (spikes->period)
        FINDING_APPEND(text, "Every %" PRId64 "%s step %ss %.*f times the median, from step %" PRId64 ".",
                       spikes->period, ordinal(spikes->period), verb, decimals(spikes->typical), spikes->typical,
                       spikes->first_label);
    else if (spikes->count == 1)
        FINDING_APPEND(text, "Step %" PRId64 " %ss %.*f times the median.", spikes->largest_label, verb,
                       decimals(spikes->largest), spikes->largest);
    else
        FINDING_APPEND(text, "%zu steps stand out, with no period. Step %" PRId64 " %ss most: %.*f times the median.",
                       spikes->count, spikes->largest_label, verb, decimals(spikes->largest), spikes->largest);
    FINDING_APPEND(text, " The excess is %s of the run's %s.",
                   show_percent(spikes->excess / (by_time ? result->last.time_s : result_joules(result))).text,
                   by_time ? "time" : "energy");
    if (!spikes->period)
        return;
    FINDING_APPEND(text, REMEDY);
    note_period(findings, spikes->period, result->substeps.count == 1 ? &result->substeps.list->substep : NULL);
}

static bool has_period(const struct finding *first, const struct findings *findings, int64_t period)
{
    for (const struct finding *finding = first; finding < findings->list + findings->count; finding++)
        if (finding->period == period)
            return true;
    return false;
}

static bool any_has_period(const struct spikes *levels, size_t count, int64_t period)
{
    for (size_t i = 0; i < count; i++)
        if (levels[i].period == period)
            return true;
    return false;
}

/* A finding that names the substep takes the place of one about whole steps. */
void findings_of_steps(struct findings *findings, const struct result *result)
{
    const bool by_time = isnan(result_joules(result)) || (is_old_log(&result->attributes) &&
                                                          steps_median(&result->steps, true) < SHORTEST_LOGGED_STEP_S);
    const struct finding *const first = findings->list + findings->count;
    struct spikes levels[SPIKE_LEVELS];
    struct recurrence found[SEARCHED_SUBSTEPS];
    const size_t count = steps_find_spikes(&result->steps, by_time, levels),
                 recurrences = recurrences_find(&result->substep_times, &result->substeps, found);
    for (size_t i = 0; i < min_size(recurrences, FINDING_EXAMPLES); i++)
        if (found[i].excess_s > NOTABLE_SHARE * result->last.time_s &&
            (result->substeps.count > 1 || !any_has_period(levels, count, found[i].period)))
            add_recurrence(findings, result, &found[i]);
    const bool has_recurrence = findings->list + findings->count > first;
    for (const struct spikes *spikes = levels; spikes < levels + count; spikes++) {
        const bool is_told = spikes->period
                                 ? has_recurrence && has_period(first, findings, spikes->period)
                                 : (has_recurrence && spikes->count > 1) || (spikes > levels && !spikes[-1].period);
        if (!is_told)
            add_spikes(findings, result, spikes, spikes == levels, by_time);
    }
}

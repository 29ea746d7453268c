#include "cli/report/findings.h"

#include "analysis/run/old_log.h"
#include "analysis/run/suspended.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define HOT_NODE_EXCESS 0.10
#define NOTABLE_SHARE 0.01

/* A log of pm_mpi_lib reads a counter that updates ten times a second, so shorter steps are judged by their time. */
#define SHORTEST_LOGGED_STEP_S 0.3

char *findings_add(struct findings *findings, const char *topic, const char *rule)
{
    struct finding *finding = &findings->list[findings->count++];
    *finding = (struct finding){.topic = topic, .rule = rule};
    return finding->text;
}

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

#define MARK_MISMATCH_FLAGS (PM_MPI_FLAG_MISSING_MARK | PM_MPI_FLAG_MISMATCHED_MARK)

/* Nothing tells which marks a node left out, so any row may then add up different steps. An incomplete run is exempt:
 * its nodes stop at different marks, which does no such harm. */
static bool mark_counts_differ(const struct result *result)
{
    return result->attributes.complete &&
           (result->flags & PM_MPI_FLAG_MISSING_MARK || result->last.measures.flags & PM_MPI_FLAG_MISMATCHED_MARK);
}

static bool marks_differ(const struct result *result)
{
    return mark_counts_differ(result) || result->flags & PM_MPI_FLAG_MISMATCHED_MARK;
}

static void find_differing_marks(struct findings *findings, const struct result *result)
{
    if (!marks_differ(result))
        return;
    char *text = findings_add(findings, "marks", "a row flagged mismatched_mark or missing_mark");
    if (mark_counts_differ(result))
        FINDING_APPEND(text, "Nodes made different numbers of marks, so any row may add up different phases.");
    else
        FINDING_APPEND(text,
                       "Nodes made different marks, so the rows flagged mismatched_mark add up different phases.");
    FINDING_APPEND(
        text, " The total is right, but the energy of steps and substeps may not be. Make the same marks in the same "
              "order on every rank.");
}

static void find_suspension(struct findings *findings, const struct result *result)
{
    const struct suspended suspended = suspended_sum(result->events, result->event_count);
    /* A killed run's events end at its last checkpoint, so a later suspension shows only in the rows' flags. */
    if (suspended.nodes == 0 && !(result->flags & PM_MPI_FLAG_SUSPENDED))
        return;
    char *text = findings_add(findings, "suspended", "the job was stopped by a signal, or frozen for over 1.5 s");
    FINDING_APPEND(text, "The job was suspended");
    if (suspended.nodes > 0)
        FINDING_APPEND(text, " for about %s, from %s", show_seconds(suspended.time_s).text,
                       show_seconds(suspended.first_s).text);
    if (suspended.nodes > 0 && suspended.nodes < result->node_count)
        FINDING_APPEND(text, ", on %zu of %zu nodes", suspended.nodes, result->node_count);
    if (isnan(suspended.joules))
        FINDING_APPEND(text, ". Its results include that time.");
    else
        FINDING_APPEND(
            text,
            ". Its results include that time, and about %s that was used in it, perhaps by another job: %s of "
            "the total.",
            show_joules(suspended.joules).text, show_percent(fmin(1, suspended.joules / result_joules(result))).text);
}

static void find_step_spikes(struct findings *findings, const struct result *result)
{
    if (mark_counts_differ(result))
        return;
    const bool by_time = isnan(result_joules(result)) || (is_old_log(&result->attributes) &&
                                                          steps_median(&result->steps, true) < SHORTEST_LOGGED_STEP_S);
    struct spikes levels[SPIKE_LEVELS];
    const size_t count = steps_find_spikes(&result->steps, by_time, levels);
    for (const struct spikes *spikes = levels; spikes < levels + count; spikes++) {
        if (spikes > levels && !spikes->period && !spikes[-1].period)
            continue;
        char *text = findings_add(findings, "steps",
                                  spikes == levels ? "steps over 3 times the median; a period holds for 80% of them"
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
            FINDING_APPEND(text,
                           "%zu steps stand out, with no period. Step %" PRId64 " %ss most: %.*f times the median.",
                           spikes->count, spikes->largest_label, verb, decimals(spikes->largest), spikes->largest);
        FINDING_APPEND(text, " The excess is %s of the run's %s.",
                       show_percent(spikes->excess / (by_time ? result->last.time_s : result_joules(result))).text,
                       by_time ? "time" : "energy");
    }
}

static void find_largest_phases(struct findings *findings, const struct result *result)
{
    const double total_j = result_joules(result);
    const struct substep *top = result->substeps.list;
    for (const struct substep *phase = top; phase < result->substeps.list + result->substeps.count; phase++)
        if (phase->estimate.energy_j[COMPONENT_TOTAL] > top->estimate.energy_j[COMPONENT_TOTAL])
            top = phase;
    if (result->substeps.count > 1 && top->estimate.energy_j[COMPONENT_TOTAL] > 0 &&
        top->estimate.method != METHOD_UNRESOLVED && !marks_differ(result))
        FINDING_APPEND(findings_add(findings, "phase", "the substep with most energy, if the meter resolves it"),
                       "Substep %d uses %s of the energy, in %s of the time.", top->substep,
                       show_percent(top->estimate.energy_j[COMPONENT_TOTAL] / total_j).text,
                       show_percent(top->time_s / result->last.time_s).text);
    const struct function *function = result->functions.list, *end = function + result->functions.count;
    if (function < end && !strcmp(function->row->name, NO_SAMPLE))
        function++;
    if (function == end || !(function->estimate.energy_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j))
        return;
    const struct estimate *estimate = &function->estimate;
    FINDING_APPEND(findings_add(findings, "function", "the sampled function with most energy, if over 1%"),
                   "%s uses %s of the energy (%s to %s).", function->row->name,
                   show_percent(estimate->energy_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(estimate->low_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(fmin(1, estimate->high_j[COMPONENT_TOTAL] / total_j)).text);
}

static void find_waiting(struct findings *findings, const struct result *result)
{
    const struct estimate waiting = regions_waiting(&result->regions);
    const double total_j = result_regions_joules(result);
    if (!(waiting.energy_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j))
        return;
    char *text = findings_add(findings, "waiting", "the energy of all blocking MPI calls, if over 1%");
    FINDING_APPEND(text, "%s of the energy (%s to %s) went to waiting in MPI",
                   show_percent(waiting.energy_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(waiting.low_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(fmin(1, waiting.high_j[COMPONENT_TOTAL] / total_j)).text);
    for (size_t i = 0, named = 0; i < result->regions.count && named < FINDING_EXAMPLES; i++) {
        const struct region *region = result->regions.by_energy[i];
        if (region_is_wait(region))
            FINDING_APPEND(text, "%s %s in %s", named++ ? "," : ":",
                           show_percent(region->exclusive.energy_j[COMPONENT_TOTAL] / total_j).text, region->row->name);
    }
    FINDING_APPEND(text, ".");
}

/* A node's mean power, or NaN if it was estimated, only partly measured, or includes a suspension. */
static double comparable_watts(const struct node_row *node)
{
    const bool is_comparable = !node->estimated && !(node->flags & PM_MPI_FLAG_SUSPENDED);
    return node->coverage >= WHOLE_COVERAGE && is_comparable ? node->energy_j[COMPONENT_TOTAL] / node->time_s : NAN;
}

/* Returns 0 for peers: nodes with as many ranks and CPUs, and meters of the same components and scope. */
static int compare_kinds(const struct node_row *a, const struct node_row *b)
{
    if (a->ranks != b->ranks)
        return a->ranks > b->ranks ? 1 : -1;
    int order = (a->cpus > b->cpus) - (a->cpus < b->cpus);
    for (int component = 0; order == 0 && component < COMPONENT_COUNT; component++)
        order = !isnan(a->energy_j[component]) - !isnan(b->energy_j[component]);
    return order ? order : strcmp(a->scope, b->scope);
}

static int by_kind_and_falling_power(const void *a, const void *b)
{
    const struct node_row *first = *(const struct node_row *const *)a, *second = *(const struct node_row *const *)b;
    const int order = compare_kinds(first, second);
    return order ? order : compare_descending(comparable_watts(first), comparable_watts(second));
}

static void find_hot_nodes(struct findings *findings, const struct result *result)
{
    const struct node_row **nodes = allocate(result->node_count, sizeof(const struct node_row *)), *hottest = NULL;
    size_t count = 0, hot = 0;
    double most = 0;
    for (size_t i = 0; i < result->node_count; i++)
        if (comparable_watts(&result->nodes[i]) > 0)
            nodes[count++] = &result->nodes[i];
    qsort(nodes, count, sizeof(const struct node_row *), by_kind_and_falling_power);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && compare_kinds(nodes[first], nodes[end]) == 0;)
            end++;
        /* The median power of these peers, without the highest. */
        const double usual_w = (comparable_watts(nodes[(first + end) / 2]) +
                                comparable_watts(nodes[min_size((first + end + 1) / 2, end - 1)])) /
                               2;
        for (size_t i = first; i < end && comparable_watts(nodes[i]) > usual_w * (1 + HOT_NODE_EXCESS); i++, hot++) {
            hottest = comparable_watts(nodes[i]) / usual_w > most ? nodes[i] : hottest;
            most = fmax(most, comparable_watts(nodes[i]) / usual_w);
        }
    }
    free(nodes);
    if (!hottest)
        return;
    char *text = findings_add(findings, "node", "a mean power over 10% above the median of nodes like it");
    FINDING_APPEND(text, "%s draws %.0f%% more than its peers: %s against %s.", hottest->host, 100 * (most - 1),
                   show_watts(comparable_watts(hottest)).text, show_watts(comparable_watts(hottest) / most).text);
    if (hot > 1)
        FINDING_APPEND(text, " %zu other node%s stand%s out too.", hot - 1, plural((double)hot - 1),
                       hot == 2 ? "s" : "");
}

static void find_faults(struct findings *findings, const struct result *result)
{
    /* A suspension and differing marks have findings of their own. */
    const uint32_t faults = ~(uint32_t)(PM_MPI_FLAG_SUSPENDED | (marks_differ(result) ? MARK_MISMATCH_FLAGS : 0));
    const struct node_row *first = NULL;
    size_t faulty = 0;
    uint32_t flags = result->flags & faults;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++) {
        first = !first && node->flags & faults ? node : first;
        faulty += (node->flags & faults) != 0;
        flags |= node->flags & faults;
    }
    char names[256];
    flags_describe(flags, names, sizeof names);
    if (!flags)
        return;
    char *text = findings_add(findings, "faults", "any flag on a node or a row");
    FINDING_APPEND(text, "Meter faults or changes");
    if (first)
        FINDING_APPEND(text, " on %zu node%s (%s%s)", faulty, plural((double)faulty), first->host,
                       faulty > 1 ? ", ..." : "");
    FINDING_APPEND(text, ": %s. %" PRId64 " of %" PRId64 " rows are flagged.", names, result->flagged_rows,
                   result->rows);
}

void findings_of_run(struct findings *findings, const struct result *result)
{
    find_suspension(findings, result);
    find_differing_marks(findings, result);
    find_step_spikes(findings, result);
    find_largest_phases(findings, result);
    find_waiting(findings, result);
    find_hot_nodes(findings, result);
    find_faults(findings, result);
}

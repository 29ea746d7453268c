#include "cli/report/findings.h"

#include "analysis/run/suspended.h"
#include "cli/report/report_estimates.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>

char *findings_add(struct findings *findings, const char *topic, const char *rule)
{
    struct finding *finding = &findings->list[findings->count++];
    *finding = (struct finding){.topic = topic, .rule = rule};
    return finding->text;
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

static void find_largest_substep(struct findings *findings, const struct result *result)
{
    const double total_j = result_joules(result);
    const struct substep *top = result->substeps.list;
    for (const struct substep *phase = top; phase < result->substeps.list + result->substeps.count; phase++)
        if (phase->estimate.energy_j[COMPONENT_TOTAL] > top->estimate.energy_j[COMPONENT_TOTAL])
            top = phase;
    if (result->substeps.count > 1 && top->estimate.energy_j[COMPONENT_TOTAL] > 0 &&
        top->estimate.method != METHOD_UNRESOLVED && !marks_differ(result))
        FINDING_APPEND(findings_add(findings, "phase", "the substep with most energy, if the meter resolves it"),
                       "Substep %s uses %s of the energy, in %s of the time.",
                       result_substep_title(result, top->substep).text,
                       show_percent(top->estimate.energy_j[COMPONENT_TOTAL] / total_j).text,
                       show_percent(top->time_s / result->last.time_s).text);
}

/* The function from which most of a function's energy is called, or NULL. */
static const char *dearest_caller(const struct result *result, const struct function *function)
{
    const struct call_tree *tree = &result->call_tree;
    for (size_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i], *parent = &tree->nodes[node->parent];
        if (node->function == function - result->functions.of_row && parent->function != NO_FUNCTION &&
            node->estimate.energy_j[COMPONENT_TOTAL] > function->estimate.energy_j[COMPONENT_TOTAL] / 2)
            return call_node_name(parent, &result->functions);
    }
    return NULL;
}

static void find_largest_function(struct findings *findings, const struct result *result)
{
    const double total_j = result_joules(result);
    const struct function *const *next = result->functions.list, *const *end = next + result->functions.count;
    if (next < end && !strcmp((*next)->row->name, NO_SAMPLE))
        next++;
    if (next == end || !((*next)->estimate.energy_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j))
        return;
    const struct function *function = *next;
    const struct estimate *estimate = &function->estimate;
    const char *caller = dearest_caller(result, function);
    char *text = findings_add(findings, "function", "the sampled function with most energy, if over 1%");
    FINDING_APPEND(text, "%s uses %s of the energy (%s to %s).", function->row->name,
                   show_percent(estimate->energy_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(estimate->low_j[COMPONENT_TOTAL] / total_j).text,
                   show_percent(fmin(1, estimate->high_j[COMPONENT_TOTAL] / total_j)).text);
    if (caller)
        FINDING_APPEND(text, " Most of that is in calls from %s.", caller);
    if (function->hottest_line)
        FINDING_APPEND(text, " Start with its busiest line, %s.", show_line(function->hottest_line).text);
}

static void name_dearest_waiting_caller(char *text, const struct result *result)
{
    for (const struct caller *caller = result->callers.list; caller < result->callers.list + result->callers.count;
         caller++) {
        for (const struct region *region = result->regions.list; region < result->regions.list + result->regions.count;
             region++) {
            if (!caller->function || !region_is_wait(region) || strcmp(region->row->name, caller->call) != 0)
                continue;
            FINDING_APPEND(text, " The dearest is the %s in %s", caller->call, caller->function->name);
            FINDING_APPEND(text, caller->lines[0].line ? ", at %s." : ".",
                           caller->lines[0].line ? show_line(caller->lines[0].line).text : "");
            return;
        }
    }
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
    name_dearest_waiting_caller(text, result);
    FINDING_APPEND(text, " Even out the ranks' work, or else try fewer ranks.");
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
    if (!mark_counts_differ(result))
        findings_of_steps(findings, result);
    find_largest_substep(findings, result);
    find_largest_function(findings, result);
    find_waiting(findings, result);
    findings_of_ranks(findings, result);
    findings_of_hardware(findings, result);
    find_faults(findings, result);
}

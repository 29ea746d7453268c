#include "common/output/summary.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/tables/describe.h"

#include <inttypes.h>
#include <string.h>

static void warn(const struct summary *summary, const struct host_list *list, const char *what, const char *advice)
{
    if (list->count)
        message("%s on %d of %d node%s (%s): %s.%s", what, list->count, summary->nodes, plural(summary->nodes),
                list->names, list->problem, advice);
}

void summary_warn_of_meters(const struct summary *summary)
{
    warn(summary, &summary->without_meter, "no energy", " PM_MPI_SOURCES=auto,model gives an estimate.");
    warn(summary, &summary->short_of_meters, "some energy is not measured", "");
}

void summary_warn_of_agents(const struct summary *summary)
{
    warn(summary, &summary->without_agent, "energy is missing", " The job goes on.");
}

void summary_warn_of_mismatches(int64_t marks)
{
    if (marks > 0)
        message("nodes gave different steps or substeps to %" PRId64 " mark%s. The total is right, but those rows add "
                "up different phases, and are flagged: make the same marks in the same order on every rank.",
                marks, plural((double)marks));
}

static void print_components(const struct record *last)
{
    char components[160] = "";
    for (enum component component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
        if (!isnan(last->measures.energy_j[component]))
            text_join(components, sizeof components, ", ", "%s %s", component_name(component),
                      show_joules(last->measures.energy_j[component]).text);
    if (components[0])
        message("  parts: %s", components);
}

void summary_print(const struct summary *summary, const struct run_attributes *attributes, const struct record *last,
                   const struct writer_link *writer)
{
    const double joules = last->measures.energy_j[COMPONENT_TOTAL];
    char text[512];
    text_format(text, sizeof text, "%s on %d node%s", show_seconds(last->time_s).text, attributes->nodes,
                plural(attributes->nodes));
    if (isnan(joules)) {
        message("%s, energy not measured", text);
    } else {
        message("%s, %s%s, mean power %s", text, attributes->estimated ? "an estimated " : "", show_joules(joules).text,
                show_watts(joules / last->time_s).text);
        print_components(last);
        describe_total(summary->counted, summary->counted_kinds, text, sizeof text);
        if (strcmp(attributes->scope, scope_name(SCOPE_NODE)) != 0)
            text_join(text, sizeof text, "; ", "not the whole of every node");
        if (attributes->coverage < WHOLE_COVERAGE)
            text_join(text, sizeof text, "; ", "only %s of node time", show_percent(attributes->coverage).text);
        message("  from: %s", text);
    }

    if (attributes->nodes < attributes->job.allocated_nodes)
        message("  covers: only %d of %d allocated nodes", attributes->nodes, attributes->job.allocated_nodes);
    const struct host_list *flagged = &summary->flagged;
    flags_describe(summary->flags, text, sizeof text);
    if (flagged->count)
        message("  flagged on %d node%s (%s): %s", flagged->count, plural(flagged->count), flagged->names, text);
    const struct host_list *remarked = &summary->with_remarks;
    if (remarked->count)
        message("  on %d node%s (%s): %s", remarked->count, plural(remarked->count), remarked->names, summary->remarks);
    const char *kept = writer->status.kept_path;
    if (writer->status.path[0])
        message("  file: %s%s%s%s%s", writer->status.path, writer_link_is_sound(writer) ? "" : " (incomplete)",
                kept[0] ? " (the earlier one is now " : "", kept, kept[0] ? ")" : "");
}

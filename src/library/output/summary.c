#include "library/output/summary.h"

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "tables/describe.h"

#include <string.h>

static void add_host(struct host_list *list, const struct node_row *node)
{
    if (list->count <= HOSTS_NAMED)
        text_join(list->names, sizeof list->names, ", ", "%s", list->count < HOSTS_NAMED ? node->host : "...");
    if (list->count++ == 0)
        memcpy(list->problem, node->problem, sizeof list->problem);
}

static void add_node(struct summary *summary, const struct node_row *node)
{
    if (node->has_lost_agent)
        add_host(&summary->without_agent, node);
    else if (node->flags & PM_MPI_FLAG_NO_METER)
        add_host(&summary->without_meter, node);
    else if (node->problem[0] && !node->estimated)
        add_host(&summary->short_of_meters, node);
    if (node->flags & ~(uint32_t)PM_MPI_FLAG_NO_METER) {
        add_host(&summary->flagged, node);
        summary->flags |= node->flags;
    }
    summary->nodes++;
    summary->is_estimated |= node->estimated;
    summary->coverage += node->coverage;
    if (node->rank == 0)
        summary->first_node_time_s = node->time_s;
    if (strcmp(node->scope, scope_name(SCOPE_NONE)) != 0)
        text_copy(summary->scope, sizeof summary->scope,
                  !summary->scope[0] || strcmp(summary->scope, node->scope) == 0 ? node->scope : "mixed");
}

static void add_sensor(struct summary *summary, const struct sensor_row *sensor)
{
    if (!sensor->counted || summary->counted_kinds == MAX_KINDS_OF_SENSOR)
        return;
    for (const struct sensor_row *kind = summary->counted; kind < summary->counted + summary->counted_kinds; kind++)
        if (!strcmp(kind->source, sensor->source) && !strcmp(kind->domain, sensor->domain) &&
            !strcmp(kind->method, sensor->method))
            return;
    summary->counted[summary->counted_kinds++] = *sensor;
}

void summary_add(struct summary *summary, const struct piece *piece)
{
    for (size_t i = 0; piece->head.table == TABLE_NODES && i < piece->head.count; i++)
        add_node(summary, (const struct node_row *)piece->rows + i);
    for (size_t i = 0; piece->head.table == TABLE_SENSORS && i < piece->head.count; i++)
        add_sensor(summary, (const struct sensor_row *)piece->rows + i);
}

void summary_set_attributes(const struct summary *summary, struct run_attributes *attributes)
{
    attributes->estimated = summary->is_estimated;
    attributes->coverage = summary->coverage / summary->nodes;
    text_copy(attributes->scope, sizeof attributes->scope, summary->scope[0] ? summary->scope : scope_name(SCOPE_NONE));
}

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

static void print_parts(const struct record *last)
{
    static const char *const names[] = {[FIGURE_CPU] = "CPU", [FIGURE_MEMORY] = "memory", [FIGURE_GPU] = "GPU"};
    char parts[160] = "";
    for (int figure = FIGURE_CPU; figure < FIGURE_COUNT; figure++)
        if (!isnan(last->measures.energy_j[figure]))
            text_join(parts, sizeof parts, ", ", "%s %s", names[figure],
                      show_joules(last->measures.energy_j[figure]).text);
    if (parts[0])
        message("  parts: %s", parts);
}

void summary_print(const struct summary *summary, const struct run_attributes *attributes, const struct record *last,
                   const struct writer_link *writer)
{
    const double joules = last->measures.energy_j[FIGURE_TOTAL];
    char text[512];
    text_format(text, sizeof text, "%s on %d node%s", show_seconds(last->time_s).text, attributes->nodes,
                plural(attributes->nodes));
    if (isnan(joules)) {
        message("%s, energy not measured", text);
    } else {
        message("%s, %s%s, mean power %s", text, attributes->estimated ? "an estimated " : "", show_joules(joules).text,
                show_watts(joules / last->time_s).text);
        print_parts(last);
        describe_total(summary->counted, summary->counted_kinds, text, sizeof text);
        if (strcmp(attributes->scope, scope_name(SCOPE_NODE)) != 0)
            text_join(text, sizeof text, "; ", "not the whole of every node");
        if (attributes->coverage < WHOLE_COVERAGE)
            text_join(text, sizeof text, "; ", "only %s of node time", show_percent(attributes->coverage).text);
        message("  from: %s", text);
    }

    const struct host_list *flagged = &summary->flagged;
    flags_describe(summary->flags, text, sizeof text);
    if (flagged->count)
        message("  flagged on %d node%s (%s): %s", flagged->count, plural(flagged->count), flagged->names, text);
    const char *kept = writer->status.kept_path;
    if (writer->status.path[0])
        message("  file: %s%s%s%s%s", writer->status.path, writer_link_is_sound(writer) ? "" : " (incomplete)",
                kept[0] ? " (the earlier one is now " : "", kept, kept[0] ? ")" : "");
}

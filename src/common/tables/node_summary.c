#include "common/tables/node_summary.h"

#include "common/base/text.h"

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
    if (node->remarks[0] && summary->with_remarks.count == 0)
        memcpy(summary->remarks, node->remarks, sizeof summary->remarks);
    if (node->remarks[0])
        add_host(&summary->with_remarks, node);
    summary->nodes++;
    summary->is_estimated |= node->estimated;
    summary->coverage += node->coverage;
    if (summary->nodes == 1 || node->rank == 0)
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

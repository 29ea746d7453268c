#include "agent/inventory.h"

#include "base/text.h"
#include "tables/describe.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If every meter of a whole machine fails, rank 0 still has room for the list. */
enum { JOB_EVENTS = 1 << 18 };

static size_t list_events(const struct sensor_summary *summary, const struct sensor_row *sensor, int64_t begin,
                          struct event_row *events)
{
    for (size_t i = 0; i < summary->episodes.count; i++) {
        const struct episode *episode = &summary->episodes.list[i];
        events[i] = (struct event_row){.node = sensor->node,
                                       .flags = episode->flags,
                                       .start_s = to_seconds(episode->from - begin),
                                       .end_s = to_seconds(episode->to - begin),
                                       .affected_s = to_seconds(episode->affected),
                                       .value = episode->value};
        memcpy(events[i].source, sensor->source, sizeof events[i].source);
        memcpy(events[i].name, sensor->name, sizeof events[i].name);
    }
    return summary->episodes.count;
}

static struct node_row describe_node(const struct topology *topology, const struct meter *meter)
{
    struct node_row node;
    table_blank_row(&nodes_table, &node);
    text_copy(node.host, sizeof node.host, topology->host);
    text_copy(node.scope, sizeof node.scope, scope_name(meter_scope(meter)));
    text_copy(node.problem, sizeof node.problem, meter_problem(meter));
    node.rank = topology->rank;
    node.ranks = topology->node_ranks;
    node.cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN);
    node.place = topology->place;
    node.cpus_allowed = topology->cpus_allowed;
    node.estimated = meter_is_estimate(meter);
    node.flags = meter_scope(meter) == SCOPE_NONE ? PM_MPI_FLAG_NO_METER : 0;
    return node;
}

void inventory_of_node(struct inventory *inventory, const struct topology *topology, struct meter *meter,
                       struct node_run run)
{
    const int64_t begin = run.begin, end = run.end;
    size_t sensor_count = meter_sensor_count(meter), event_count = 0;
    struct sensor_row *sensors = calloc(sensor_count + 1, sizeof *sensors);
    struct event_row *events = calloc(sensor_count * MAX_EPISODES + 1, sizeof *events);
    if (!sensors || !events)
        sensor_count = 0;
    struct node_row node = describe_node(topology, meter);
    double gap_s = 0, idle_w = 0;
    node.flags |= run.flags;
    for (size_t i = 0; i < sensor_count; i++) {
        struct sensor_summary summary;
        meter_summarise(meter, i, end, &summary);
        if (end == begin)
            summary.joules = NAN;
        describe_sensor(&summary, topology->node_index, &sensors[i]);
        event_count += list_events(&summary, &sensors[i], begin, events + event_count);
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            if (summary.figures & 1U << figure)
                node.energy_j[figure] = add_measured(node.energy_j[figure], summary.joules);
        idle_w += sensors[i].counted && !isnan(summary.joules) ? summary.idle_w : 0;
        gap_s = sensors[i].counted ? fmax(gap_s, summary.gap_s) : gap_s;
        node.flags |= summary.flags;
    }
    if (end != begin) {
        node.time_s = to_seconds(end - begin);
        node.start_s = run.start_s;
        node.idle_power_w = idle_w > 0 ? idle_w : NAN;
        node.coverage = isnan(node.energy_j[FIGURE_TOTAL]) ? 0 : fmax(0, 1 - gap_s / node.time_s);
    }
    struct node_row *row = malloc(sizeof *row);
    if (row)
        *row = node;
    *inventory = (struct inventory){
        {{&nodes_table, 0, row != NULL, row, NULL},
         {&sensors_table, 0, sensor_count, sensors, NULL},
         {&events_table, 0, min_size(event_count, (size_t)max_i64(MAX_EPISODES, JOB_EVENTS / topology->nodes)), events,
          NULL}}};
}

void inventory_gather(struct inventory *inventory, const struct topology *topology, struct meter *meter,
                      struct node_run run)
{
    struct inventory own;
    inventory_of_node(&own, topology, meter, run);
    for (size_t i = 0; i < INVENTORY_TABLES; i++)
        inventory->tables[i] = gather_rows(topology, own.tables[i].table, own.tables[i].data, own.tables[i].count);
    inventory_destroy(&own);
}

void inventory_destroy(struct inventory *inventory)
{
    for (size_t i = 0; i < INVENTORY_TABLES; i++)
        free((void *)inventory->tables[i].data);
}

void inventory_sum_up(const struct rows *node_rows, struct run_attributes *attributes)
{
    const struct node_row *nodes = node_rows->data;
    const uint64_t count = node_rows->count;
    const char *none = scope_name(SCOPE_NONE), *scope = none;
    double coverage = 0;
    for (const struct node_row *node = nodes; node < nodes + count; node++) {
        attributes->estimated |= node->estimated;
        coverage += node->coverage;
        if (strcmp(node->scope, none) != 0)
            scope = scope == none || strcmp(scope, node->scope) == 0 ? node->scope : "mixed";
    }
    attributes->coverage = coverage / (double)count;
    text_copy(attributes->scope, sizeof attributes->scope, scope);
}

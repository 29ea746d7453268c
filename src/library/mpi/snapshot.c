#include "library/mpi/snapshot.h"

#include "agent/attribution/detail_tables.h"

/* Of a checkpoint's timeline, which has only the meters that count. */
enum { JOB_CELLS = 1 << 19, FEWEST_CELLS = 8, MOST_CELLS = 512 };

struct row_sums *snapshot_section(struct snapshot *snapshot, size_t section)
{
    struct row_sums *const sections[SNAPSHOT_SECTIONS] = {
        &snapshot->nodes,           &snapshot->events,         &snapshot->timeline,    &snapshot->regions.paths,
        &snapshot->regions.regions, &snapshot->regions.meters, &snapshot->sites.sites, &snapshot->sites.modules};
    return sections[section];
}

void snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){.nodes.row_size = sizeof(struct node_row),
                                  .events.row_size = sizeof(struct event_row),
                                  .timeline.row_size = sizeof(struct timeline_row)};
    region_sums_init(&snapshot->regions);
    site_sums_init(&snapshot->sites);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    for (size_t i = 0; i < SNAPSHOT_SECTIONS; i++)
        row_sums_destroy(snapshot_section(snapshot, i));
}

static void add_cell(void *timeline, const struct timeline_row *row)
{
    row_sums_take(timeline, row, 1);
}

bool snapshot_take(struct snapshot *snapshot, const struct snapshot_source *source)
{
    struct attribution *attribution = source->attribution;
    const struct topology *topology = source->topology;
    if (pthread_mutex_trylock(&attribution->lock) != 0)
        return false;
    struct inventory own;
    const int64_t time = max_i64(source->resolver->span.from, meter_horizon(attribution->meter, clock_now()));
    inventory_of_node(&own, topology, attribution->meter,
                      (struct node_run){attribution->begin, clamp_i64(time, attribution->begin, clock_now()), 0,
                                        source->resolver->held_flags});
    row_sums_take(&snapshot->nodes, own.tables[INVENTORY_NODES].data, own.tables[INVENTORY_NODES].count);
    row_sums_take(&snapshot->events, own.tables[INVENTORY_EVENTS].data, own.tables[INVENTORY_EVENTS].count);
    inventory_destroy(&own);

    const int64_t cells = JOB_CELLS / (topology->nodes * max_i64(1, (int64_t)attribution->channel_count));
    const struct timeline_view view = {attribution, &(struct clock_map){0, 1}, topology->node_index,
                                       source->first_sensor, (size_t)clamp_i64(cells, FEWEST_CELLS, MOST_CELLS)};
    timeline_list(&view, add_cell, &snapshot->timeline);
    if (attribution->slice > 0)
        region_sums_so_far(&snapshot->regions, attribution);
    if (attribution->options.keeps_sites)
        site_sums_of_node(&snapshot->sites, attribution);
    pthread_mutex_unlock(&attribution->lock);
    return true;
}

void snapshot_write(struct snapshot *snapshot, const struct snapshot_source *source)
{
    if (snapshot->nodes.count != (size_t)source->topology->nodes)
        return;
    if (snapshot->regions.regions.count > 0)
        region_sums_write(&snapshot->regions, source->writer);
    if (source->attribution->options.keeps_sites)
        site_sums_write(&snapshot->sites, source->topology->nodes, source->writer);
    const struct rows tables[] = {{&nodes_table, 0, snapshot->nodes.count, snapshot->nodes.rows, NULL},
                                  {&events_table, 0, snapshot->events.count, snapshot->events.rows, NULL},
                                  {&timeline_table, 0, snapshot->timeline.count, snapshot->timeline.rows, NULL}};
    inventory_sum_up(&tables[0], source->attributes);
    source->attributes->checkpoint_s = ((const struct node_row *)snapshot->nodes.rows)->time_s;
    writer_write(source->writer, tables, COUNT_OF(tables), source->attributes);
}

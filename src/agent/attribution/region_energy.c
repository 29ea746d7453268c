#include "agent/attribution/region_energy.h"

#include "base/text.h"
#include "library/regions.h"

#include <stdlib.h>
#include <string.h>

#define FOR_EACH_ROW(row, keyed)                                                                                       \
    for (struct region_row * (row) = (struct region_row *)(keyed)->rows;                                               \
         (row) < (struct region_row *)(keyed)->rows + (keyed)->count; (row)++)

static void add_energies(struct region_energy *sum, const struct region_energy *more)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        sum->energy_j[figure] = add_measured(sum->energy_j[figure], more->energy_j[figure]);
    sum->static_j = add_measured(sum->static_j, more->static_j);
}

static void add_region(void *into, const void *from)
{
    struct region_row *sum = into;
    const struct region_row *row = from;
    sum->calls += row->calls;
    sum->threads += row->threads;
    sum->nodes += row->nodes;
    sum->total_time_s += row->total_time_s;
    sum->total_exclusive_time_s += row->total_exclusive_time_s;
    add_energies(&sum->inclusive, &row->inclusive);
    add_energies(&sum->exclusive, &row->exclusive);
    sum->least_node_j = fmin(sum->least_node_j, row->least_node_j);
    sum->most_node_j = fmax(sum->most_node_j, row->most_node_j);
}

static void add_meter(void *into, const void *from)
{
    struct region_meter_row *sum = into;
    const struct region_meter_row *row = from;
    sum->energy_j += row->energy_j;
    sum->exclusive_energy_j += row->exclusive_energy_j;
    sum->static_energy_j += row->static_energy_j;
}

static struct region_row row_of_region(const struct region_entry *region)
{
    struct region_row row;
    table_blank_row(&regions_table, &row);
    row.key = row.region_key = region->key;
    memcpy(row.name, region->name, sizeof row.name);
    memcpy(row.variant, region->variant, sizeof row.variant);
    row.total_time_s = row.total_exclusive_time_s = 0;
    return row;
}

/* A region that calls itself is in its own time only once. */
static bool is_outermost(const struct node_shm *shm, unsigned path)
{
    for (unsigned above = shm->paths[path].parent; above != 0; above = shm->paths[above].parent)
        if (shm->paths[above].region == shm->paths[path].region)
            return false;
    return true;
}

/* Without counts of threads for each path, the times are those of one. */
static void add_threads(struct region_sums *sums, const struct node_shm *shm, const struct path_time *times,
                        size_t paths, const int32_t *threads)
{
    int32_t counted[MAX_REGIONS + 1] = {0};
    for (unsigned path = 1; path <= paths; path++) {
        const struct path_time *time = &times[path];
        const struct path_entry *place = &shm->paths[path];
        if (time->calls == 0)
            continue;
        struct region_row row = row_of_region(&shm->regions[place->region]), region;
        row.calls = time->calls;
        row.total_time_s = to_seconds(time->time);
        row.total_exclusive_time_s = to_seconds(max_i64(0, time->time - time->time_in_children));
        row.outermost = is_outermost(shm, path);
        row.threads = threads && threads[path] > 1 ? threads[path] : 1;
        region = row;
        region.total_time_s = row.outermost ? row.total_time_s : 0;
        region.threads = (int32_t)max_i64(0, row.threads - counted[place->region]);
        counted[place->region] += region.threads;
        row_sums_add(&sums->regions, &region);
        row.key = place->key;
        row.parent_key = shm->paths[place->parent].key;
        row_sums_add(&sums->paths, &row);
    }
}

/* One node's paths while its energy is shared out. Arrays follow the rows of `paths`. */
struct sharing {
    struct region_sums *sums;
    const struct attribution *attribution;
    struct region_row *paths;
    size_t count;
    double duration_s;
    struct path_share {
        unsigned label; /* in the attribution; 0 if no lane showed the path */
        double scale;   /* its exact time over the time that the lanes showed */
        double seconds; /* of the node */
        double joules;  /* of the sensor at hand */
    } * shares;
};

/* Outside any region gets what the regions leave of a whole; if they claim more, they give way in proportion. */
static void fit_into(struct sharing *sharing, size_t member, double whole)
{
    double claimed = 0;
    for (size_t i = 1; i < sharing->count; i++)
        claimed += *(double *)((char *)&sharing->shares[i] + member);
    for (size_t i = 1; claimed > whole && i < sharing->count; i++)
        *(double *)((char *)&sharing->shares[i] + member) *= whole / claimed;
    *(double *)((char *)&sharing->shares[0] + member) = fmax(0, whole - claimed);
}

/* Lanes only sample short regions. They give the power, and the threads' own clocks give the time. */
static void share_time(struct sharing *sharing)
{
    const struct attribution *attribution = sharing->attribution;
    for (unsigned label = 1; label <= attribution->shm->path_count; label++) {
        const struct region_row *row = row_sums_find(&sharing->sums->paths, attribution->shm->paths[label].key);
        if (row && attribution->path_seen_s[label] > 0 && attribution->path_share_s[label] > 0)
            sharing->shares[row - sharing->paths] =
                (struct path_share){label, row->total_exclusive_time_s / attribution->path_seen_s[label], 0, 0};
    }
    for (size_t i = 1; i < sharing->count; i++) {
        struct path_share *share = &sharing->shares[i];
        share->seconds = share->label ? attribution->path_share_s[share->label] * share->scale
                                      : sharing->paths[i].total_exclusive_time_s / attribution->options.ranks;
    }
    fit_into(sharing, offsetof(struct path_share, seconds), sharing->duration_s);
}

static struct region_row *parent_of(const struct row_sums *paths, const struct region_row *path)
{
    return path->key == 0 ? NULL : row_sums_find(paths, path->parent_key);
}

static void add_to_meters(struct sharing *sharing, size_t path, const struct sensor_summary *sensor)
{
    const struct path_share *share = &sharing->shares[path];
    struct region_meter_row row = {
        .index = sensor->sensor->index, .energy_j = share->joules, .static_energy_j = share->seconds * sensor->idle_w};
    row.route = (int8_t)sensor->sensor->route;
    row.in_part = (sensor->figures & PART_FIGURES) != 0;
    text_copy(row.source, sizeof row.source, sensor->source);
    text_copy(row.name, sizeof row.name, sensor->sensor->name);
    text_copy(row.domain, sizeof row.domain, domain_name(sensor->sensor->domain));
    const struct region_row *own = &sharing->paths[path];
    for (const struct region_row *above = own; above && above->key != 0;
         above = parent_of(&sharing->sums->paths, above)) {
        if (!above->outermost)
            continue;
        row.region_key = above->region_key;
        row.key = key_of_text(key_of_text(above->region_key + (uint64_t)row.in_part, row.source), row.name);
        row.exclusive_energy_j = above->region_key == own->region_key ? share->joules : 0;
        row_sums_add(&sharing->sums->meters, &row);
    }
}

static void share_channel(struct sharing *sharing, const struct channel *channel)
{
    struct sensor_summary sensor;
    attribution_summarise(sharing->attribution, channel, &sensor);
    if (isnan(sensor.joules))
        return;
    for (struct path_share *share = sharing->shares + 1; share < sharing->shares + sharing->count; share++)
        share->joules = share->label ? channel->path_j[share->label] * share->scale
                                     : sensor.joules * share->seconds / sharing->duration_s;
    fit_into(sharing, offsetof(struct path_share, joules), sensor.joules);
    for (size_t i = 0; i < sharing->count; i++) {
        struct region_energy energy;
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            energy.energy_j[figure] = channel->figures & 1U << figure ? sharing->shares[i].joules : NAN;
        energy.static_j = channel->figures & 1U << FIGURE_TOTAL ? sharing->shares[i].seconds * sensor.idle_w : NAN;
        add_energies(&sharing->paths[i].exclusive, &energy);
        add_to_meters(sharing, i, &sensor);
    }
}

static void sum_up_node(struct region_sums *sums)
{
    FOR_EACH_ROW (path, &sums->paths)
        for (struct region_row *above = path; above; above = parent_of(&sums->paths, above))
            add_energies(&above->inclusive, &path->exclusive);
    FOR_EACH_ROW (path, &sums->paths) {
        struct region_row *region = row_sums_find(&sums->regions, path->region_key);
        path->nodes = 1;
        if (region)
            add_energies(&region->exclusive, &path->exclusive);
        if (region && path->outermost)
            add_energies(&region->inclusive, &path->inclusive);
    }
    FOR_EACH_ROW (region, &sums->regions) {
        region->nodes = 1;
        region->least_node_j = region->most_node_j = region->inclusive.energy_j[FIGURE_TOTAL];
    }
}

static void share_out(struct region_sums *sums, const struct attribution *attribution)
{
    struct region_row outside = row_of_region(&(struct region_entry){0});
    row_sums_add(&sums->paths, &outside);
    struct sharing sharing = {sums,
                              attribution,
                              (struct region_row *)sums->paths.rows,
                              sums->paths.count,
                              to_seconds(attribution->end - attribution->begin),
                              calloc(sums->paths.count + 1, sizeof *sharing.shares)};
    if (sharing.shares && row_sums_find(&sums->paths, 0)) {
        share_time(&sharing);
        for (size_t i = 0; i < attribution->channel_count; i++)
            share_channel(&sharing, &attribution->channels[i]);
        sum_up_node(sums);
    } else {
        sums->paths.lost = true;
    }
    free(sharing.shares);
}

void region_sums_init(struct region_sums *sums)
{
    sums->paths = sums->regions = (struct row_sums){.row_size = sizeof(struct region_row), .add = add_region};
    sums->meters = (struct row_sums){.row_size = sizeof(struct region_meter_row), .add = add_meter};
}

/* A thread's own clock has no time for a region that is still open. */
void region_sums_so_far(struct region_sums *sums, const struct attribution *attribution)
{
    const struct node_shm *shm = attribution->shm;
    const size_t paths = shm->path_count, lanes = min_size(shm->lane_count, MAX_LANES);
    struct path_time *times = paths > 0 ? calloc(paths + 1, sizeof *times) : NULL;
    if (!times)
        return;
    int32_t threads[MAX_PATHS] = {0};
    for (size_t lane = 0; lane < lanes; lane++) {
        bool is_open[MAX_PATHS] = {false};
        for (unsigned path = shm->lanes[lane].current % MAX_PATHS; path != 0; path = shm->paths[path].parent)
            is_open[path] = true;
        for (size_t path = 1; path <= paths; path++) {
            const int64_t calls = shm->lanes[lane].times[path].calls + is_open[path];
            times[path].calls += calls;
            threads[path] += calls > 0;
        }
    }
    /* A path comes after its parent. */
    for (size_t path = paths; path > 0; path--) {
        times[path].calls = max_i64(1, times[path].calls);
        times[path].time = times[path].time_in_children + (int64_t)(attribution->path_seen_s[path] * SECOND);
        times[shm->paths[path].parent].time_in_children += times[path].time;
    }
    add_threads(sums, shm, times, paths, threads);
    free(times);
    share_out(sums, attribution);
}

void region_sums_collect(struct region_sums *sums, const struct topology *topology, const struct node_shm *shm,
                         const struct attribution *attribution)
{
    for (const struct thread_state *state = NULL; (state = regions_next_state(state));)
        if (!state->lane)
            add_threads(sums, shm, state->times, shm->path_count, NULL);
    for (size_t i = 0; (attribution || node_shm_is_private(shm)) && i < min_size(shm->lane_count, MAX_LANES); i++)
        add_threads(sums, shm, shm->lanes[i].times, shm->path_count, NULL);
    row_sums_reduce(&sums->paths, topology->node);
    row_sums_reduce(&sums->regions, topology->node);
    if (!attribution)
        return;
    share_out(sums, attribution);
    row_sums_reduce(&sums->paths, topology->monitors);
    row_sums_reduce(&sums->regions, topology->monitors);
    row_sums_reduce(&sums->meters, topology->monitors);
}

int32_t region_sums_path(const struct region_sums *sums, uint64_t key)
{
    return row_sums_row_number(&sums->paths, key);
}

void region_sums_write(struct region_sums *sums, struct writer *writer)
{
    FOR_EACH_ROW (path, &sums->paths) {
        path->parent = path->key == 0 ? -1 : row_sums_row_number(&sums->paths, path->parent_key);
        path->region = row_sums_row_number(&sums->regions, path->region_key);
        path->time_s = path->total_time_s / path->threads;
    }
    FOR_EACH_ROW (region, &sums->regions)
        region->time_s = region->total_time_s / region->threads;
    struct region_meter_row *meters = (struct region_meter_row *)sums->meters.rows;
    for (size_t i = 0; i < sums->meters.count; i++)
        meters[i].region = row_sums_row_number(&sums->regions, meters[i].region_key);
    const struct rows tables[] = {{&regions_table, 0, sums->regions.count, sums->regions.rows, NULL},
                                  {&region_paths_table, 0, sums->paths.count, sums->paths.rows, NULL},
                                  {&region_meters_table, 0, sums->meters.count, meters, NULL}};
    writer_write(writer, tables, COUNT_OF(tables), NULL);
}

void region_sums_destroy(struct region_sums *sums)
{
    row_sums_destroy(&sums->paths);
    row_sums_destroy(&sums->regions);
    row_sums_destroy(&sums->meters);
}

#include "agent/attribution/region_energy.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define FOR_EACH_ROW(row, sums)                                                                                        \
    for (struct region_row * (row) = (struct region_row *)(sums)->rows;                                                \
         (row) && (row) < (struct region_row *)(sums)->rows + (sums)->count; (row)++)

/* One node's paths while its energy is shared out. Arrays follow the rows of `paths`. */
struct sharing {
    struct table_sums *sums;
    const struct attribution *attribution;
    struct region_row *paths;
    size_t count;
    double duration_s;
    struct path_share {
        unsigned label; /* in the attribution; 0 if no ring showed the path */
        double scale;   /* its exact time over the time that the rings showed */
        double seconds; /* of the node */
        double joules;  /* of the sensor at hand */
    } * shares;
};

/* Gives path 0, outside any region, what the regions leave of `whole`. If they claim more than that, they are scaled
 * down. `member` is the offset of the seconds or the joules in struct path_share. */
static void share_out_whole(struct sharing *sharing, size_t member, double whole)
{
    double claimed = 0;
    for (size_t i = 1; i < sharing->count; i++)
        claimed += *(double *)((char *)&sharing->shares[i] + member);
    for (size_t i = 1; claimed > whole && i < sharing->count; i++)
        *(double *)((char *)&sharing->shares[i] + member) *= whole / claimed;
    *(double *)((char *)&sharing->shares[0] + member) = fmax(0, whole - claimed);
}

/* Rings only sample short regions, so the rings give a path's power, and the threads' own clocks give its time. */
static void share_time(struct sharing *sharing)
{
    const struct attribution *attribution = sharing->attribution;
    for (unsigned label = 1; label <= attribution->logs.shm->path_count; label++) {
        const struct region_row *row = row_sums_find(&sharing->sums->paths, attribution->logs.shm->paths[label].key);
        if (row && attribution->path_seen_s[label] > 0 && attribution->path_share_s[label] > 0)
            sharing->shares[row - sharing->paths] = (struct path_share){
                .label = label, .scale = row->total_exclusive_time_s / attribution->path_seen_s[label]};
    }
    for (size_t i = 1; i < sharing->count; i++) {
        struct path_share *share = &sharing->shares[i];
        share->seconds = share->label ? attribution->path_share_s[share->label] * share->scale
                                      : sharing->paths[i].total_exclusive_time_s / attribution->options.ranks;
    }
    share_out_whole(sharing, offsetof(struct path_share, seconds), sharing->duration_s);
}

static struct region_row *parent_of(const struct row_sums *paths, const struct region_row *path)
{
    return path->key == 0 ? NULL : row_sums_find(paths, path->parent_key);
}

/* Adds a path's energy on one sensor to each distinct region on the path. */
static void add_to_meters(struct sharing *sharing, size_t path, const struct sensor_summary *summary)
{
    const struct path_share *share = &sharing->shares[path];
    struct region_meter_row row = {.index = summary->sensor->index,
                                   .energy_j = share->joules,
                                   .static_energy_j = share->seconds * summary->idle_w};
    row.route = (int8_t)summary->sensor->route;
    row.in_part = (summary->components & COMPONENTS_BUT_TOTAL) != 0;
    text_copy(row.source, sizeof row.source, summary->source);
    text_copy(row.name, sizeof row.name, summary->sensor->name);
    text_copy(row.domain, sizeof row.domain, domain_name(summary->sensor->domain));
    const struct region_row *own = &sharing->paths[path];
    for (const struct region_row *above = own; above && above->key != 0;
         above = parent_of(&sharing->sums->paths, above)) {
        if (!above->outermost)
            continue;
        row.region_key = above->region_key;
        row.key = text_hash(text_hash(above->region_key + (uint64_t)row.in_part, row.source), row.name);
        row.exclusive_energy_j = above->region_key == own->region_key ? share->joules : 0;
        row_sums_add(&sharing->sums->meters, &row);
    }
}

static void share_sensor_energy(struct sharing *sharing, const struct energy_sensor *sensor)
{
    struct sensor_summary summary;
    attribution_summarise(sharing->attribution, sensor, &summary);
    if (isnan(summary.joules))
        return;
    for (struct path_share *share = sharing->shares + 1; share < sharing->shares + sharing->count; share++)
        share->joules = share->label ? sensor->path_j[share->label] * share->scale
                                     : summary.joules * share->seconds / sharing->duration_s;
    share_out_whole(sharing, offsetof(struct path_share, joules), summary.joules);
    for (size_t i = 0; i < sharing->count; i++) {
        struct region_energy energy;
        for (int component = 0; component < COMPONENT_COUNT; component++)
            energy.energy_j[component] = sensor->components & 1U << component ? sharing->shares[i].joules : NAN;
        energy.static_j =
            sensor->components & 1U << COMPONENT_TOTAL ? sharing->shares[i].seconds * summary.idle_w : NAN;
        region_energy_add(&sharing->paths[i].exclusive, &energy);
        add_to_meters(sharing, i, &summary);
    }
}

/* From the paths' exclusive energies, finds their inclusive energies and both energies of each region. */
static void sum_up_node(struct table_sums *sums)
{
    FOR_EACH_ROW (path, &sums->paths)
        for (struct region_row *above = path; above; above = parent_of(&sums->paths, above))
            region_energy_add(&above->inclusive, &path->exclusive);
    FOR_EACH_ROW (path, &sums->paths) {
        struct region_row *region = row_sums_find(&sums->regions, path->region_key);
        path->nodes = 1;
        if (region)
            region_energy_add(&region->exclusive, &path->exclusive);
        if (region && path->outermost)
            region_energy_add(&region->inclusive, &path->inclusive);
    }
    FOR_EACH_ROW (region, &sums->regions) {
        region->nodes = 1;
        region->least_node_j = region->most_node_j = region->inclusive.energy_j[COMPONENT_TOTAL];
    }
}

static void share_out(struct table_sums *sums, const struct attribution *attribution)
{
    struct region_row outside = region_row_of(&(struct region_entry){0});
    row_sums_add(&sums->paths, &outside);
    struct sharing sharing = {.sums = sums,
                              .attribution = attribution,
                              .paths = (struct region_row *)sums->paths.rows,
                              .count = sums->paths.count,
                              .duration_s = to_seconds(attribution->end - attribution->begin),
                              .shares = calloc(sums->paths.count + 1, sizeof *sharing.shares)};
    if (sharing.shares && row_sums_find(&sums->paths, 0)) {
        share_time(&sharing);
        for (size_t i = 0; i < attribution->energy_sensor_count; i++)
            share_sensor_energy(&sharing, &attribution->energy_sensors[i]);
        sum_up_node(sums);
    } else {
        sums->paths.lost = true;
    }
    free(sharing.shares);
}

/* A thread's own clock has no time for a region that is still open, so the times are those that the rings showed. */
static void add_times_so_far(struct table_sums *sums, const struct attribution *attribution)
{
    const struct node_shm *shm = attribution->logs.shm;
    const size_t paths = shm->path_count;
    struct path_time *times = calloc(paths + 1, sizeof *times);
    if (!times)
        return;
    int32_t threads[MAX_PATHS] = {0};
    for (size_t i = 0; i < attribution->logs.count; i++) {
        const struct thread_log *log = attribution->logs.list[i];
        bool is_open[MAX_PATHS] = {false};
        for (unsigned path = log->ring.current % MAX_PATHS; path != 0; path = shm->paths[path].parent)
            is_open[path] = true;
        for (size_t path = 1; path <= paths; path++) {
            const int64_t calls = log->times[path].calls + is_open[path];
            times[path].calls += calls;
            threads[path] += calls > 0;
        }
    }
    /* A path's number is higher than its parent's, so children are done first. */
    for (size_t path = paths; path > 0; path--) {
        times[path].calls = max_i64(1, times[path].calls);
        times[path].time = times[path].time_in_children + (int64_t)(attribution->path_seen_s[path] * SECOND);
        times[shm->paths[path].parent].time_in_children += times[path].time;
    }
    path_times_add(sums, shm, times, paths, threads);
    free(times);
}

void region_energy_list(const struct attribution *attribution, struct table_sums *sums)
{
    const struct attached_logs *logs = &attribution->logs;
    if (attribution->slice == 0)
        return;
    if (!attribution->finished)
        add_times_so_far(sums, attribution);
    for (size_t i = 0; attribution->finished && i < logs->count; i++)
        path_times_add(sums, logs->shm, logs->list[i]->times, logs->shm->path_count, NULL);
    share_out(sums, attribution);
}

#include "common/shm/thread_log.h"

#include <string.h>

struct region_row region_row_of(const struct region_entry *region)
{
    struct region_row row;
    table_blank_row(&regions_table, &row);
    row.key = row.region_key = region->key;
    memcpy(row.name, region->name, sizeof row.name);
    memcpy(row.variant, region->variant, sizeof row.variant);
    row.total_time_s = row.total_exclusive_time_s = 0;
    return row;
}

/* Whether no region above the path is the path's own region. Only such paths add to a region's inclusive time, so that
 * recursion counts once. */
static bool is_outermost(const struct node_shm *shm, unsigned path)
{
    for (unsigned above = shm->paths[path].parent; above != 0; above = shm->paths[above].parent)
        if (shm->paths[above].region == shm->paths[path].region)
            return false;
    return true;
}

void path_times_add(struct table_sums *sums, const struct node_shm *shm, const struct path_time *times, size_t paths,
                    const int32_t *threads)
{
    /* A region's threads are the most that any one of its paths has. */
    int32_t threads_counted[MAX_REGIONS + 1] = {0};
    for (unsigned path = 1; path <= paths; path++) {
        const struct path_time *time = &times[path];
        const struct path_entry *entry = &shm->paths[path];
        if (time->calls == 0)
            continue;
        struct region_row row = region_row_of(&shm->regions[entry->region]), region;
        row.calls = time->calls;
        row.total_time_s = to_seconds(time->time);
        row.total_exclusive_time_s = to_seconds(max_i64(0, time->time - time->time_in_children));
        row.outermost = is_outermost(shm, path);
        row.threads = threads && threads[path] > 1 ? threads[path] : 1;

        region = row;
        region.total_time_s = row.outermost ? row.total_time_s : 0;
        region.threads = (int32_t)max_i64(0, row.threads - threads_counted[entry->region]);
        threads_counted[entry->region] += region.threads;
        row_sums_add(&sums->regions, &region);

        row.key = entry->key;
        row.parent_key = shm->paths[entry->parent].key;
        row_sums_add(&sums->paths, &row);
    }
}

struct visit_row thread_log_visit(const struct thread_log *log, const struct node_shm *shm, size_t visit)
{
    const struct visit *logged = &log->visit_list[visit];
    return (struct visit_row){.path_key = shm->paths[logged->path].key,
                              .rank = log->rank,
                              .thread = log->thread,
                              .start_s = to_seconds(logged->begin),
                              .end_s = to_seconds(logged->end)};
}

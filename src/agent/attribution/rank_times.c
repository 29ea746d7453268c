#include "agent/attribution/rank_times.h"

#include "common/tables/annotation_names.h"

#include <stdlib.h>

#define FOR_EACH_USE(entry, uses)                                                                                      \
    for (const struct process_use_entry *(entry) = (uses)->entries;                                                    \
         (entry) < (uses)->entries + min_size((uses)->count, MAX_PROCESS_USES); (entry)++)                             \
        if ((entry)->is_written)

/* The log of the thread that ended a rank's work, which stands for the rank. NULL if there is none. */
static const struct thread_log *log_of(const struct attached_logs *logs, const struct process_use *use)
{
    for (size_t i = 0; use->rank >= 0 && i < logs->count; i++)
        if (logs->list[i]->rank == use->rank && logs->list[i]->thread == use->thread)
            return logs->list[i];
    return NULL;
}

/* Fills in the exclusive time of each region. Region 0 gets the time outside any. */
static void sum_regions(const struct attached_logs *logs, const struct process_use *use, double *seconds)
{
    const struct thread_log *log = log_of(logs, use);
    memset(seconds, 0, (MAX_REGIONS + 1) * sizeof *seconds);
    seconds[0] = fmax(0, use->time_s - (log ? to_seconds(log->times[0].time_in_children) : 0));
    for (size_t path = 1; log && path <= logs->shm->path_count; path++)
        seconds[logs->shm->paths[path].region] += to_seconds(log->times[path].time - log->times[path].time_in_children);
}

void rank_times_add_regions(const struct attached_logs *logs, struct table_sums *sums)
{
    double seconds[MAX_REGIONS + 1];
    FOR_EACH_USE (entry, &logs->shm->process_uses) {
        sum_regions(logs, &entry->use, seconds);
        for (size_t region = 0; entry->use.rank >= 0 && region <= logs->shm->region_count; region++)
            if (seconds[region] > 0)
                row_sums_add(&sums->region_ranks, &(struct region_ranks_row){.key = logs->shm->regions[region].key,
                                                                             .most_rank = entry->use.rank,
                                                                             .total_s = seconds[region],
                                                                             .most_s = seconds[region]});
    }
}

static double wait_of(const struct attached_logs *logs, const struct process_use *use)
{
    double seconds[MAX_REGIONS + 1], wait_s = 0;
    if (!use->sees_waits || (use->thread >= 0 && !log_of(logs, use)))
        return NAN;
    sum_regions(logs, use, seconds);
    for (size_t region = 1; region <= logs->shm->region_count; region++)
        wait_s +=
            names_a_wait(logs->shm->regions[region].name, logs->shm->regions[region].variant) ? seconds[region] : 0;
    return wait_s;
}

/* The mean number of the job's threads that wanted to run, and could do so only on these CPUs. */
static double ready_threads_on(const cpu_set_t *cpus, const struct process_uses *uses)
{
    double ready_s = NAN, time_s = 0;
    FOR_EACH_USE (entry, uses) {
        cpu_set_t shared;
        CPU_AND(&shared, cpus, &entry->use.cpus);
        if (CPU_COUNT(&shared) > 0 && CPU_EQUAL(&shared, &entry->use.cpus)) {
            ready_s = add_measured(ready_s, entry->use.ready_s);
            time_s = fmax(time_s, entry->use.time_s);
        }
    }
    return ready_s / time_s;
}

static int by_falling_work(const void *a, const void *b)
{
    return compare_descending(rank_work_s(a), rank_work_s(b));
}

static int by_rank(const void *a, const void *b)
{
    return ((const struct rank_row *)a)->rank - ((const struct rank_row *)b)->rank;
}

static void thin_rows(struct rank_row *rows, size_t count, size_t most_rows)
{
    qsort(rows, count, sizeof *rows, by_falling_work);
    for (size_t kept = 1; kept < most_rows; kept++) {
        const size_t first = 1 + (kept - 1) * (count - 1) / (most_rows - 1),
                     end = 1 + kept * (count - 1) / (most_rows - 1);
        rows[kept] = rows[(first + end) / 2];
        rows[kept].weight = (int32_t)(end - first);
    }
}

struct overhead_row rank_times_overhead(const struct node_shm *shm, int32_t node)
{
    struct overhead_row row = {.node = node, .open_s = NAN, .in_rank_s = NAN};
    double cpu_time_s = 0;
    FOR_EACH_USE (entry, &shm->process_uses)
        cpu_time_s += entry->use.cpu_time_s;
    /* Threads are sampled by their CPU time, so that divides the cost of the samples. */
    const double sampling = cpu_time_s > 0 ? to_seconds(shm->samples.time_in_handlers) / cpu_time_s : 0;
    FOR_EACH_USE (entry, &shm->process_uses) {
        row.open_s = fmax(row.open_s, entry->use.open_s);
        row.in_rank_s = fmax(row.in_rank_s, entry->use.in_calls_s + sampling * entry->use.cpu_time_s);
    }
    return row;
}

void rank_times_list(const struct attached_logs *logs, int32_t node, size_t most_rows, const struct row_sink *sink)
{
    const struct process_uses *uses = &logs->shm->process_uses;
    struct rank_row *rows = calloc(MAX_PROCESS_USES, sizeof *rows);
    if (!rows)
        return;
    size_t count = 0;
    FOR_EACH_USE (entry, uses)
        rows[count++] = (struct rank_row){.node = node,
                                          .rank = entry->use.rank,
                                          .weight = 1,
                                          .cpus = CPU_COUNT(&entry->use.cpus),
                                          .time_s = entry->use.time_s,
                                          .wait_s = wait_of(logs, &entry->use),
                                          .cpu_time_s = entry->use.cpu_time_s,
                                          .ready_threads = (float)ready_threads_on(&entry->use.cpus, uses),
                                          .queued_share = (float)entry->use.queued_share};
    if (count > most_rows)
        thin_rows(rows, count, most_rows);
    count = min_size(count, most_rows);
    qsort(rows, count, sizeof *rows, by_rank);
    if (count > 0)
        sink->put(sink->context, piece_of(TABLE_RANKS, node, rows, count));
    free(rows);
}

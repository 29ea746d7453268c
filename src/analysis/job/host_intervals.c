#include "analysis/job/host_intervals.h"

#include "analysis/job/overlap.h"
#include "analysis/run/old_log.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct counted_meters {
    uint32_t key;
    uint16_t count, gpu_count;
    double gpu_counter_j;
};

/* Returns an entry for each node, for the caller to free. NULL if memory runs out. */
static struct counted_meters *list_counted_meters(const struct job_step_file *file)
{
    struct counted_meters *nodes = calloc(file->node_count + 1, sizeof *nodes);
    for (const struct sensor_row *sensor = file->sensors; nodes && sensor < file->sensors + file->sensor_count;
         sensor++) {
        if (!sensor->counted || (size_t)sensor->node >= file->node_count)
            continue;
        struct counted_meters *meters = &nodes[sensor->node];
        /* A sum, so that the order of the meters does not matter. */
        meters->key += (uint32_t)(text_hash(text_hash((uint32_t)sensor->index, sensor->source), sensor->name) >> 32);
        meters->count++;
        if (component_of_domain(sensor->domain) == COMPONENT_GPU) {
            meters->gpu_count++;
            meters->gpu_counter_j += sensor->wraps == 0 ? sensor->first_reading_j : NAN;
        }
    }
    return nodes;
}

static double read_start_time(const char *text)
{
    struct tm utc = {0};
    return strptime(text, "%Y-%m-%dT%H:%M:%SZ", &utc) ? (double)timegm(&utc) : NAN;
}

/* Sets the job step's start, and returns the row of /nodes by whose host's clock that is. The attribute `start_time`,
 * which is the last resort, is by the first row's clock. */
static size_t find_start(const struct job_step_file *file, double *unix_s)
{
    for (size_t i = 0; i < file->node_count; i++) {
        *unix_s = file->rows[i].start_unix_s - file->nodes[i].start_s;
        if (isfinite(*unix_s))
            return i;
    }
    *unix_s = read_start_time(file->attributes->start_time);
    return 0;
}

static enum meter_quality quality_of(const struct node_row *row)
{
    if (row->estimated)
        return QUALITY_MODEL;
    return strcmp(row->scope, scope_name(SCOPE_NODE)) == 0 ? QUALITY_NODE : QUALITY_PARTS;
}

/* `interval` comes with its node, its start, and what all nodes have in common. Time without energy becomes an interval
 * of its own. */
static bool add_node(struct host *host, const struct job_step_file *file, const struct counted_meters *meters,
                     struct host_interval interval)
{
    const struct node_row *row = &file->rows[interval.node];
    const struct job_step_node *node = &file->nodes[interval.node];
    const double measured_s = node->measured_end_s - node->start_s, length_s = node->end_s - node->start_s;
    struct host_interval rest = interval;
    rest.start_s = interval.end_s = interval.start_s + measured_s;
    rest.end_s = interval.start_s + length_s;
    if (!isfinite(rest.end_s))
        return true;
    if (length_s > measured_s && !buffer_append(&host->intervals, &rest, sizeof rest))
        return false;
    if (!(measured_s > 0))
        return true;
    /* The row's coverage is over all of the node's time, including the time after its agent was lost. */
    const double coverage = row->coverage * fmax(1, row->time_s / measured_s);
    interval.coverage = (float)(coverage >= WHOLE_COVERAGE ? 1 : coverage);
    interval.quality = (uint8_t)quality_of(row);
    interval.power_w = (float)(node->energy_j[COMPONENT_TOTAL] / measured_s);
    interval.meters_key = meters->key;
    interval.meter_count = meters->count;
    interval.gpu_counter_j = meters->gpu_count > 0 ? meters->gpu_counter_j : NAN;
    interval.gpu_w = meters->gpu_count > 0 ? (float)(node->energy_j[COMPONENT_GPU] / measured_s) : NAN;
    return buffer_append(&host->intervals, &interval, sizeof interval);
}

static enum timeline_detail detail_of(const struct job_step_file *file)
{
    if (result_reader_count(file->reader, &timeline_table) == 0)
        return TIMELINE_NONE;
    return file->attributes->complete ? TIMELINE_WHOLE : TIMELINE_CHECKPOINT;
}

bool host_intervals_add(struct hosts *hosts, const struct job_step_file *file, uint32_t job_step,
                        struct job_step_start *start)
{
    *start = (struct job_step_start){.unix_s = NAN};
    if (file->node_count == 0 || is_old_log(file->attributes))
        return true;
    struct host *first = hosts_find(hosts, file->rows[find_start(file, &start->unix_s)].host);
    struct counted_meters *meters = list_counted_meters(file);
    struct host_interval interval = {.job_step = job_step, .power_w = NAN, .timeline_detail = (uint8_t)detail_of(file)};
    bool good = first && meters;
    start->host = isnan(start->unix_s) ? NULL : first;
    for (; good && interval.node < file->node_count; interval.node++) {
        const struct node_row *row = &file->rows[interval.node];
        struct host *host = hosts_find(hosts, row->host);
        const double by_first_s = start->unix_s + file->nodes[interval.node].start_s;
        interval.has_rough_start = !isfinite(row->start_unix_s);
        interval.start_s = interval.has_rough_start ? by_first_s : row->start_unix_s;
        start->has_rough_nodes |= interval.has_rough_start;
        good = host && add_node(host, file, &meters[interval.node], interval);
        if (good && !interval.has_rough_start)
            hosts_link(hosts, host, first, interval.start_s - by_first_s);
    }
    free(meters);
    return good;
}

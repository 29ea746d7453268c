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

static struct counted_meters *list_counted_meters(const struct step_file *file)
{
    struct counted_meters *nodes = calloc(file->node_count + 1, sizeof *nodes);
    for (const struct sensor_row *sensor = file->sensors; nodes && sensor < file->sensors + file->sensor_count;
         sensor++) {
        if (!sensor->counted || (size_t)sensor->node >= file->node_count)
            continue;
        struct counted_meters *meters = &nodes[sensor->node];
        /* A sum, so that their order does not matter. */
        meters->key +=
            (uint32_t)(key_of_text(key_of_text((uint32_t)sensor->index, sensor->source), sensor->name) >> 32);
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

/* The row by whose host's clock the step is dated. `start_time` is by the first's. */
static size_t find_start(const struct step_file *file, double *unix_s)
{
    for (size_t i = 0; i < file->node_count; i++) {
        *unix_s = file->rows[i].start_unix_s - file->nodes[i].start_s;
        if (isfinite(*unix_s))
            return i;
    }
    *unix_s = read_start_time(file->attributes->start_time);
    return 0;
}

static enum measurement measurement_of(const struct node_row *row)
{
    if (row->estimated)
        return MEASURED_BY_MODEL;
    return strcmp(row->scope, scope_name(SCOPE_NODE)) == 0 ? MEASURED_NODE : MEASURED_PARTS;
}

/* `stretch` has its start, and what is the same for all nodes. Time without energy is a stretch of its own. */
static bool add_node(struct host *host, const struct step_file *file, const struct counted_meters *meters,
                     struct stretch stretch)
{
    const struct node_row *row = &file->rows[stretch.node];
    const struct step_node *node = &file->nodes[stretch.node];
    const double measured_s = node->measured_end_s - node->start_s, length_s = node->end_s - node->start_s;
    struct stretch rest = stretch;
    rest.start_s = stretch.end_s = stretch.start_s + measured_s;
    rest.end_s = stretch.start_s + length_s;
    if (!isfinite(rest.end_s))
        return true;
    if (length_s > measured_s && !buffer_append(&host->stretches, &rest, sizeof rest))
        return false;
    if (!(measured_s > 0))
        return true;
    /* The row's coverage is of all its time, including that after its agent was lost. */
    const double coverage = row->coverage * fmax(1, row->time_s / measured_s);
    stretch.coverage = (float)(coverage >= WHOLE_COVERAGE ? 1 : coverage);
    stretch.measurement = (uint8_t)measurement_of(row);
    stretch.power_w = (float)(node->energy_j[COMPONENT_TOTAL] / measured_s);
    stretch.meters_key = meters->key;
    stretch.meter_count = meters->count;
    stretch.gpu_counter_j = meters->gpu_count > 0 ? meters->gpu_counter_j : NAN;
    stretch.gpu_w = meters->gpu_count > 0 ? (float)(node->energy_j[COMPONENT_GPU] / measured_s) : NAN;
    return buffer_append(&host->stretches, &stretch, sizeof stretch);
}

static enum timeline_detail detail_of(const struct step_file *file)
{
    if (reader_count(file->reader, &timeline_table) == 0)
        return TIMELINE_NONE;
    return file->attributes->complete ? TIMELINE_WHOLE : TIMELINE_CHECKPOINT;
}

bool stretches_add(struct hosts *hosts, const struct step_file *file, uint32_t step, struct step_start *start)
{
    *start = (struct step_start){.unix_s = NAN};
    if (file->node_count == 0 || is_old_log(file->attributes))
        return true;
    struct host *first = hosts_find(hosts, file->rows[find_start(file, &start->unix_s)].host);
    struct counted_meters *meters = list_counted_meters(file);
    struct stretch stretch = {.step = step, .power_w = NAN, .timeline_detail = (uint8_t)detail_of(file)};
    bool good = first && meters;
    start->host = isnan(start->unix_s) ? NULL : first;
    for (; good && stretch.node < file->node_count; stretch.node++) {
        const struct node_row *row = &file->rows[stretch.node];
        struct host *host = hosts_find(hosts, row->host);
        const double by_first_s = start->unix_s + file->nodes[stretch.node].start_s;
        stretch.has_rough_start = !isfinite(row->start_unix_s);
        stretch.start_s = stretch.has_rough_start ? by_first_s : row->start_unix_s;
        start->has_rough_nodes |= stretch.has_rough_start;
        good = host && add_node(host, file, &meters[stretch.node], stretch);
        if (good && !stretch.has_rough_start)
            hosts_link(hosts, host, first, stretch.start_s - by_first_s);
    }
    free(meters);
    return good;
}

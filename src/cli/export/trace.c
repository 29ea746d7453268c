#include "cli/export/trace.h"

#include "cli/export/export.h"
#include "cli/shared/command.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"

#include <stdlib.h>

struct walk {
    const struct result *result;
    const struct trace_sink *sink;
    uint64_t time;            /* of the track's last event */
    int32_t sensor;           /* of the current track of power, or -1 */
    struct visit_row *visits; /* of the current thread, kept until they can be sorted */
    size_t visit_count, visit_capacity;
};

/* Returns the time in nanoseconds, but never before the track's last event: a node's clock is known only roughly. */
static uint64_t advance(struct walk *walk, double time_s)
{
    if (time_s < 1e9 && time_s * 1e9 > (double)walk->time)
        walk->time = (uint64_t)(time_s * 1e9);
    return walk->time;
}

static void begin_track(struct walk *walk, struct trace_track track)
{
    make_printable(track.name);
    track.node = (size_t)track.node < walk->result->node_count ? track.node : 0;
    walk->time = 0;
    walk->sink->begin_track(walk->sink->self, &track);
}

static void take_mark(const void *data, void *context)
{
    struct walk *walk = context;
    const struct record *row = data;
    if (row->kind == KIND_OPEN || row->kind == KIND_TIMED || row->kind == KIND_CLOSE)
        return;
    char name[sizeof "substep " + sizeof(struct substep_title)] = "barrier wait";
    if (row->kind != KIND_AFTER_BARRIER)
        text_format(name, sizeof name, "substep %s", result_substep_title(walk->result, row->substep).text);
    walk->sink->enter(walk->sink->self, walk->time, name, &row->step);
    walk->sink->leave(walk->sink->self, advance(walk, row->time_s), name);
}

static int outer_first(const void *a, const void *b)
{
    const struct visit_row *first = a, *second = b;
    const int by_start = compare_descending(second->start_s, first->start_s);
    return by_start ? by_start : compare_descending(first->end_s, second->end_s);
}

static struct printable name_of(const struct walk *walk, const struct visit_row *visit)
{
    const struct regions *regions = &walk->result->regions;
    return printable(region_name(&regions->rows[regions->paths[visit->path].region]).text);
}

/* Turns the current thread's visits into a track of properly nested enters and leaves. */
static void emit_thread(struct walk *walk)
{
    if (walk->visit_count == 0)
        return;
    struct trace_track track = {.kind = TRACK_OF_THREAD, .node = walk->visits->node, .rank = walk->visits->rank};
    text_format(track.name, sizeof track.name, "rank %d thread %d", track.rank, walk->visits->thread);
    begin_track(walk, track);
    qsort(walk->visits, walk->visit_count, sizeof *walk->visits, outer_first);
    const struct visit_row *open[MAX_REGION_DEPTH], *end = walk->visits + walk->visit_count;
    size_t depth = 0;
    for (const struct visit_row *visit = walk->visits; visit <= end; visit++) {
        for (; depth > 0 && (visit == end || depth == MAX_REGION_DEPTH || open[depth - 1]->end_s <= visit->start_s);
             depth--)
            walk->sink->leave(walk->sink->self, advance(walk, open[depth - 1]->end_s),
                              name_of(walk, open[depth - 1]).text);
        if (visit < end) {
            walk->sink->enter(walk->sink->self, advance(walk, visit->start_s), name_of(walk, visit).text, NULL);
            open[depth++] = visit;
        }
    }
    walk->visit_count = 0;
}

static void take_visit(const void *data, void *context)
{
    struct walk *walk = context;
    const struct visit_row *visit = data;
    if (visit->path <= 0 || (size_t)visit->path >= walk->result->regions.path_count)
        return;
    if (walk->visit_count > 0 && (visit->rank != walk->visits->rank || visit->thread != walk->visits->thread))
        emit_thread(walk);
    if (walk->visit_count == walk->visit_capacity) {
        walk->visit_capacity = 2 * walk->visit_capacity + 64;
        struct visit_row *visits = reallocarray(walk->visits, walk->visit_capacity, sizeof *visits);
        if (!visits)
            exit(failure("out of memory"));
        walk->visits = visits;
    }
    walk->visits[walk->visit_count++] = *visit;
}

static void take_power(const void *data, void *context)
{
    struct walk *walk = context;
    const struct timeline_row *row = data;
    if ((size_t)row->sensor >= walk->result->sensor_count)
        return;
    if (row->sensor != walk->sensor) {
        const struct sensor_row *sensor = &walk->result->sensors[row->sensor];
        struct trace_track track = {.kind = TRACK_OF_POWER, .node = row->node, .rank = -1};
        text_format(track.name, sizeof track.name, "%s power (%s %s)", sensor->domain, sensor->source, sensor->name);
        begin_track(walk, track);
    }
    walk->sensor = row->sensor;
    const uint64_t start = advance(walk, row->start_s);
    walk->sink->power(walk->sink->self, start, advance(walk, row->end_s), row->power_w);
}

int trace_walk(const struct result *result, const struct trace_sink *sink)
{
    struct walk walk = {.result = result, .sink = sink, .sensor = -1};
    begin_track(&walk, (struct trace_track){.kind = TRACK_OF_MARKS, .name = "marks"});
    int status = export_rows(result, &records_table, sink->out, take_mark, &walk);
    if (status == EXIT_SUCCESS)
        status = export_rows(result, &region_visits_table, sink->out, take_visit, &walk);
    emit_thread(&walk);
    free(walk.visits);
    return status == EXIT_SUCCESS ? export_rows(result, &timeline_table, sink->out, take_power, &walk) : status;
}

#include "agent/attribution/detail_tables.h"

#include <stdlib.h>

static void put(const struct detail_view *view, enum table_id table, const void *row)
{
    view->sink->put(view->sink->context, piece_of(table, view->node, row, 1));
}

/* One row for the section's cells [first, end). `before` counts the samples of the earlier sections. */
static struct timeline_row row_of(const struct detail_view *view, const struct timeline_section *section,
                                  int64_t before, int64_t first, int64_t end)
{
    struct timeline_cell sum = {0, NAN, 0};
    for (const struct timeline_cell *cell = section->cells + first; cell < section->cells + end; cell++)
        sum =
            (struct timeline_cell){sum.joules + cell->joules, fmaxf(sum.peak_w, cell->peak_w), sum.flags | cell->flags};
    const struct attribution *attribution = view->attribution;
    const int64_t from = (before + (first << section->merges)) * attribution->options.interval;
    const int64_t until =
        min_i64((before + min_i64(end << section->merges, section->samples)) * attribution->options.interval,
                attribution->end - attribution->begin);
    return (struct timeline_row){.node = view->node,
                                 .start_s = clock_map_seconds(&view->clock, to_seconds(from)),
                                 .end_s = clock_map_seconds(&view->clock, to_seconds(until)),
                                 .energy_j = !isnan(sum.peak_w) || sum.joules > 0 ? sum.joules : NAN,
                                 .power_w =
                                     sum.flags & PM_MPI_FLAG_GAP ? NAN : (float)(sum.joules / to_seconds(until - from)),
                                 .peak_power_w = sum.peak_w,
                                 .flags = sum.flags};
}

static void list_sensor_timeline(const struct detail_view *view, const struct energy_sensor *sensor, size_t most_cells)
{
    int64_t before = 0;
    for (const struct timeline_section *section = sensor->timeline_sections;
         section < sensor->timeline_sections + TIMELINE_SECTIONS; before += section++->samples) {
        const int64_t cells = (int64_t)section->count, rows = most_cells ? min_i64(cells, (int64_t)most_cells) : cells;
        for (int64_t i = 0; i < rows; i++) {
            struct timeline_row row = row_of(view, section, before, i * cells / rows, (i + 1) * cells / rows);
            row.sensor = (int32_t)sensor->number;
            put(view, TABLE_TIMELINE, &row);
        }
    }
}

void detail_list_timeline(const struct detail_view *view, size_t most_cells)
{
    const struct attribution *attribution = view->attribution;
    for (size_t i = 0; i < attribution->energy_sensor_count; i++) {
        const struct energy_sensor *sensor = &attribution->energy_sensors[i];
        struct sensor_summary summary;
        attribution_summarise(attribution, sensor, &summary);
        if (!isnan(summary.joules) && (most_cells == 0 || sensor->components))
            list_sensor_timeline(view, sensor, most_cells);
    }
}

static void put_visit(const struct detail_view *view, struct visit_row row)
{
    row.node = view->node;
    row.start_s = clock_map_seconds(&view->clock, row.start_s);
    row.end_s = clock_map_seconds(&view->clock, row.end_s);
    put(view, TABLE_VISITS, &row);
}

static int by_rank_and_thread(const void *a, const void *b)
{
    const struct thread_log *first = *(const struct thread_log *const *)a,
                            *second = *(const struct thread_log *const *)b;
    return first->rank != second->rank ? first->rank - second->rank : first->thread - second->thread;
}

void detail_list_visits(const struct detail_view *view, const struct visit_row *more, size_t more_count)
{
    const struct attached_logs *attached = &view->attribution->logs;
    const size_t count = attached->count;
    const void *logs[MAX_THREAD_LOGS];
    for (size_t i = 0; i < count; i++)
        logs[i] = attached->list[i];
    qsort(logs, count, sizeof *logs, by_rank_and_thread);
    for (size_t i = 0; i < count; i++) {
        const struct thread_log *log = logs[i];
        for (size_t visit = 0; visit < log->visits.count; visit++)
            put_visit(view, thread_log_visit(log, attached->shm, visit));
    }
    for (size_t i = 0; i < more_count; i++)
        put_visit(view, more[i]);
}

static void put_updates(const struct detail_view *view, enum subject subject)
{
    const struct windows *windows = &view->attribution->windows[subject];
    struct fit_update_row row = {.node = view->node, .subject = (int8_t)subject};
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        row.window = (int32_t)window->number;
        row.weight = windows_weight(windows, window);
        for (size_t i = 0; i < window->update_count; i++) {
            const struct update *update = &window->updates[i];
            row.sensor = (int32_t)update->sensor;
            row.flags = update->flags;
            row.time_s = to_seconds(update->time);
            row.meter_time_s = to_seconds(update->meter_time);
            row.energy_j = update->joules;
            put(view, TABLE_FIT_UPDATES, &row);
        }
    }
}

static void put_stretches(const struct detail_view *view, enum subject subject)
{
    const struct windows *windows = &view->attribution->windows[subject];
    const struct phase_log *phases = view->attribution->options.phases;
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        for (size_t i = 0; i < window->stretch_count; i++) {
            const struct stretch *stretch = &window->stretches[i];
            struct fit_stretch_row row = {.node = view->node, .subject = (int8_t)subject, .share = stretch->share};
            row.start_s = to_seconds((window->number * WINDOW_SLICES * SLICE_BINS + stretch->first) * BIN_LENGTH);
            row.length_s = (float)to_seconds(stretch->bins * BIN_LENGTH);
            if (subject == SUBJECT_REGIONS) {
                row.key = view->attribution->logs.shm->paths[stretch->label].key;
            } else if (subject == SUBJECT_FUNCTIONS) {
                row.key = stretch->label ? view->attribution->sites.rows[stretch->label - 1].key : NO_SITE_KEY;
            } else if (subject == SUBJECT_CALL_PATHS) {
                row.key = view->attribution->logs.shm->samples.call_paths.list[stretch->label].key;
            } else if (stretch->label <= phases->count) {
                row.kind = (int8_t)phases->labels[stretch->label].kind;
                row.label = phases->labels[stretch->label].substep;
            }
            put(view, TABLE_FIT_STRETCHES, &row);
        }
    }
}

void detail_list_windows(const struct detail_view *view)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        put_updates(view, subject);
        put_stretches(view, subject);
    }
}

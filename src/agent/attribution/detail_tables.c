#include "agent/attribution/detail_tables.h"

#include "library/mpi/stream.h"

static struct stream begin(const struct detail_tables *tables, const struct table *table,
                           void (*complete_row)(void *, const void *))
{
    struct stream stream = {.table = table,
                            .comm = tables->topology->monitors,
                            .writer = tables->writer,
                            .complete_row = complete_row,
                            .context = tables->regions,
                            .stride = 1};
    stream_begin(&stream);
    return stream;
}

/* Of the track's cells [first, end). `before` counts the samples of the tracks before it. */
static struct timeline_row row_of(const struct timeline_view *view, const struct track *track, int64_t before,
                                  int64_t first, int64_t end)
{
    struct cell sum = {0, NAN, 0};
    for (const struct cell *cell = track->cells + first; cell < track->cells + end; cell++)
        sum = (struct cell){sum.joules + cell->joules, fmaxf(sum.peak_w, cell->peak_w), sum.flags | cell->flags};
    const struct attribution *attribution = view->attribution;
    const int64_t from = (before + (first << track->merges)) * attribution->options.interval;
    const int64_t until =
        min_i64((before + min_i64(end << track->merges, track->samples)) * attribution->options.interval,
                attribution->end - attribution->begin);
    return (struct timeline_row){.node = view->node,
                                 .start_s = clock_map_seconds(view->clock, from),
                                 .end_s = clock_map_seconds(view->clock, until),
                                 .energy_j = !isnan(sum.peak_w) || sum.joules > 0 ? sum.joules : NAN,
                                 .power_w =
                                     sum.flags & PM_MPI_FLAG_GAP ? NAN : (float)(sum.joules / to_seconds(until - from)),
                                 .peak_power_w = sum.peak_w,
                                 .flags = sum.flags};
}

static void list_channel(const struct timeline_view *view, const struct channel *channel,
                         void (*take)(void *, const struct timeline_row *), void *context)
{
    int64_t before = 0;
    for (const struct track *track = channel->tracks; track < channel->tracks + TRACK_COUNT;
         before += track++->samples) {
        const int64_t cells = (int64_t)track->count,
                      rows = view->most_cells ? min_i64(cells, (int64_t)view->most_cells) : cells;
        for (int64_t i = 0; i < rows; i++) {
            struct timeline_row row = row_of(view, track, before, i * cells / rows, (i + 1) * cells / rows);
            row.sensor = view->first_sensor + (int32_t)channel->sensor;
            take(context, &row);
        }
    }
}

void timeline_list(const struct timeline_view *view, void (*take)(void *context, const struct timeline_row *row),
                   void *context)
{
    const struct attribution *attribution = view->attribution;
    for (const struct channel *channel = attribution->channels;
         channel < attribution->channels + attribution->channel_count; channel++) {
        struct sensor_summary summary;
        attribution_summarise(attribution, channel, &summary);
        if (!isnan(summary.joules) && (view->most_cells == 0 || channel->figures))
            list_channel(view, channel, take, context);
    }
}

static void put_cell(void *stream, const struct timeline_row *row)
{
    stream_put(stream, row);
}

static void put_updates(struct stream *stream, const struct windows *windows, struct fit_update_row row,
                        int32_t first_sensor)
{
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        row.window = (int32_t)window->number;
        row.weight = windows_weight(windows, window);
        for (const struct update *update = window->updates; update < window->updates + window->update_count; update++) {
            row.sensor = first_sensor + (int32_t)update->sensor;
            row.flags = update->flags;
            row.time_s = to_seconds(update->time);
            row.meter_time_s = to_seconds(update->meter_time);
            row.energy_j = update->joules;
            stream_put(stream, &row);
        }
    }
}

static void name_label(void *stretch, const void *regions)
{
    struct fit_stretch_row *row = stretch;
    if (row->subject == SUBJECT_REGIONS)
        row->label = region_sums_path(regions, row->path_key);
}

static void put_stretches(struct stream *stream, const struct detail_tables *tables, int subject)
{
    const struct windows *windows = &tables->attribution->windows[subject];
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        for (const struct stretch *stretch = window->stretches; stretch < window->stretches + window->stretch_count;
             stretch++) {
            struct fit_stretch_row row = {
                .node = tables->topology->node_index, .subject = (int8_t)subject, .share = stretch->share};
            row.start_s = to_seconds((window->number * WINDOW_SLICES * SLICE_BINS + stretch->first) * BIN_LENGTH);
            row.length_s = (float)to_seconds(stretch->bins * BIN_LENGTH);
            if (subject == SUBJECT_REGIONS) {
                row.path_key = tables->attribution->shm->paths[stretch->label].key;
            } else if (stretch->label <= tables->phases->count) {
                row.kind = (int8_t)tables->phases->labels[stretch->label].kind;
                row.label = tables->phases->labels[stretch->label].substep;
            }
            stream_put(stream, &row);
        }
    }
}

void detail_tables_write(const struct detail_tables *tables)
{
    struct stream stream = begin(tables, &timeline_table, NULL);
    timeline_list(&(struct timeline_view){tables->attribution, tables->clock, tables->topology->node_index,
                                          tables->first_sensor, 0},
                  put_cell, &stream);
    stream_end(&stream);

    stream = begin(tables, &fit_updates_table, NULL);
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        put_updates(&stream, &tables->attribution->windows[subject],
                    (struct fit_update_row){.node = tables->topology->node_index, .subject = (int8_t)subject},
                    tables->first_sensor);
    stream_end(&stream);

    stream = begin(tables, &fit_stretches_table, name_label);
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        put_stretches(&stream, tables, subject);
    stream_end(&stream);
}

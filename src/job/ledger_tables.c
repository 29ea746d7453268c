#include "job/ledger_tables.h"

#include "job/stream.h"

static struct stream begin(const struct ledger_tables *tables, const struct table *table,
                           void (*complete_row)(void *, const void *))
{
    struct stream stream = {.table = table,
                            .comm = tables->topology->monitors,
                            .writer = tables->writer,
                            .complete_row = complete_row,
                            .context = tables->regions};
    stream_begin(&stream);
    return stream;
}

static void put_channel(struct stream *stream, const struct ledger_tables *tables, const struct channel *channel,
                        int32_t sensor)
{
    const struct ledger *ledger = tables->ledger;
    const int64_t interval = ledger->options.interval, duration = ledger->end - ledger->begin;
    int64_t first = 0; /* sample of the track */
    for (const struct track *track = channel->tracks; track < channel->tracks + TRACK_COUNT;
         first += track++->samples) {
        for (int64_t i = 0; i < (int64_t)track->count; i++) {
            const struct cell *cell = &track->cells[i];
            const int64_t start = (first + (i << track->merges)) * interval;
            const int64_t end =
                min_i64((first + min_i64((i + 1) << track->merges, track->samples)) * interval, duration);
            const bool measured = !isnan(cell->peak_w);
            stream_put(stream, &(struct timeline_row){.node = tables->topology->node_index,
                                                      .sensor = sensor,
                                                      .start_s = clock_map_seconds(tables->clock, start),
                                                      .end_s = clock_map_seconds(tables->clock, end),
                                                      .energy_j = measured || cell->joules > 0 ? cell->joules : NAN,
                                                      .power_w = cell->flags & PM_MPI_FLAG_GAP
                                                                     ? NAN
                                                                     : (float)(cell->joules / to_seconds(end - start)),
                                                      .peak_power_w = cell->peak_w,
                                                      .flags = cell->flags});
        }
    }
}

static void write_timeline(const struct ledger_tables *tables, int32_t first_sensor)
{
    const struct ledger *ledger = tables->ledger;
    struct stream stream = begin(tables, &timeline_table, NULL);
    for (const struct channel *channel = ledger->channels; channel < ledger->channels + ledger->channel_count;
         channel++) {
        struct sensor_summary summary;
        meter_summarise(ledger->meter, channel->sensor, ledger->end, &summary);
        if (!isnan(summary.joules))
            put_channel(&stream, tables, channel, first_sensor + (int32_t)channel->sensor);
    }
    stream_end(&stream);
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

static void put_stretches(struct stream *stream, const struct ledger_tables *tables, int subject)
{
    const struct windows *windows = &tables->ledger->windows[subject];
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        for (const struct stretch *stretch = window->stretches; stretch < window->stretches + window->stretch_count;
             stretch++) {
            struct fit_stretch_row row = {
                .node = tables->topology->node_index, .subject = (int8_t)subject, .share = stretch->share};
            row.start_s = to_seconds((window->number * WINDOW_SLICES * SLICE_BINS + stretch->first) * BIN_LENGTH);
            row.length_s = (float)to_seconds(stretch->bins * BIN_LENGTH);
            if (subject == SUBJECT_REGIONS) {
                row.path_key = tables->ledger->board->paths[stretch->label].key;
            } else if (stretch->label <= tables->phases->count) {
                row.kind = (int8_t)tables->phases->labels[stretch->label].kind;
                row.label = tables->phases->labels[stretch->label].substep;
            }
            stream_put(stream, &row);
        }
    }
}

void ledger_tables_write(const struct ledger_tables *tables)
{
    int32_t sensors = (int32_t)meter_sensor_count(tables->ledger->meter), up_to_here;
    PMPI_Scan(&sensors, &up_to_here, 1, MPI_INT32_T, MPI_SUM, tables->topology->monitors);
    write_timeline(tables, up_to_here - sensors);

    struct stream stream = begin(tables, &fit_updates_table, NULL);
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        put_updates(&stream, &tables->ledger->windows[subject],
                    (struct fit_update_row){.node = tables->topology->node_index, .subject = (int8_t)subject},
                    up_to_here - sensors);
    stream_end(&stream);

    stream = begin(tables, &fit_stretches_table, name_label);
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        put_stretches(&stream, tables, subject);
    stream_end(&stream);
}

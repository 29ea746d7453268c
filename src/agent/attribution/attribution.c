#include "agent/attribution/attribution.h"

#include "agent/attribution/seconds.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A slice is booked once the meters have passed it, but before the lanes can have lost it. */
#define USUAL_LAG (250 * MILLISECOND)
#define LONGEST_LAG (1500 * MILLISECOND)
#define RETRY_PERIOD (100 * MILLISECOND)

struct ledger *ledger_create(struct meter *meter, struct board *board, const struct ledger_options *options)
{
    struct ledger *ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ledger == MAP_FAILED)
        return NULL;
    madvise(ledger, sizeof *ledger, MADV_NOHUGEPAGE);
    ledger->options = *options;
    ledger->meter = meter;
    ledger->board = board;
    ledger->marks = options->keeps_windows ? &ledger->marks_storage : NULL;
    ledger->marks_storage.current = LABEL_UNKNOWN;
    thread_init_waiting(&ledger->lock, &ledger->wake);
    /* Those that count come first, in case there are too many. */
    for (int counted = 1; counted >= 0; counted--) {
        for (size_t i = 0; i < meter_sensor_count(meter) && ledger->channel_count < MAX_CHANNELS; i++) {
            const struct account_entry *entry = meter_entry(meter, i);
            struct channel *channel = &ledger->channels[ledger->channel_count];
            if (entry->sensor->quantity != QUANTITY_ENERGY || entry->sensor->unreadable ||
                (entry->figures != 0) != counted || !curve_create(&channel->curve))
                continue;
            channel->sensor = i;
            channel->figures = entry->figures & ~(1U << SUM_CORES);
            for (int track = 0; track < TRACK_COUNT; track++)
                channel->tracks[track].capacity = track == TRACK_DETAIL ? options->detail_samples : options->samples;
            ledger->channel_count++;
        }
    }
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    FOR_EACH_CHANNEL (channel, ledger) {
        curve_destroy(&channel->curve);
        for (int track = 0; track < TRACK_COUNT; track++)
            track_destroy(&channel->tracks[track]);
    }
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        windows_destroy(&ledger->windows[subject]);
    pthread_cond_destroy(&ledger->wake);
    pthread_mutex_destroy(&ledger->lock);
    munmap(ledger, sizeof *ledger);
}

/* Returns whether every sensor that is alive has passed the time. */
static bool fetch_points(struct ledger *ledger, int64_t time)
{
    bool passed = true;
    FOR_EACH_CHANNEL (channel, ledger) {
        bool alive = meter_drain(ledger->meter, channel->sensor, &channel->curve);
        passed &= !alive || curve_last(&channel->curve)->time >= ledger->begin + time;
    }
    return passed;
}

static double joules_at(const struct ledger *ledger, const struct channel *channel, int64_t time)
{
    return add_measured(curve_joules_at(&channel->curve, ledger->begin + time), 0);
}

static int64_t slice_start(const struct ledger *ledger)
{
    return ledger->slice * SLICE_LENGTH;
}

/* The label that holds at the reader's time, and until when. */
static unsigned peek(struct lane *lane, struct lane_reader *reader, int64_t *until)
{
    const unsigned current = atomic_load_explicit(&lane->current, memory_order_acquire);
    const uint64_t head = atomic_load_explicit(&lane->head, memory_order_acquire);
    if (head - reader->next > LANE_RECORDS)
        reader->next = head - LANE_RECORDS;
    for (; reader->next < head; reader->next++) {
        const uint64_t record = atomic_load_explicit(&lane->records[reader->next % LANE_RECORDS], memory_order_relaxed);
        *until = record_until(record);
        if (*until > reader->time)
            return record_label(record);
    }
    *until = INT64_MAX;
    return current % MAX_LABELS;
}

/* Returns the last label. */
static unsigned read_lane(struct ledger *ledger, struct lane *lane, struct lane_reader *reader, int64_t end,
                          struct occupancy *occupancy, double share)
{
    const int64_t start = reader->time = slice_start(ledger);
    unsigned label = 0;
    for (int64_t until; reader->time < end; reader->time = until) {
        label = peek(lane, reader, &until);
        until = min_i64(until, end);
        if (occupancy_add(occupancy, label, reader->time - start, until - start, share) && lane != ledger->marks)
            ledger->path_seen_s[label] += to_seconds(until - reader->time);
    }
    return label;
}

static void begin_window_slice(struct ledger *ledger, struct windows *windows, int64_t end)
{
    windows_begin_slice(windows, ledger->slice);
    FOR_EACH_CHANNEL (channel, ledger) {
        const struct point *point = channel->curve.points + channel->curve.first,
                           *last = channel->curve.points + channel->curve.end;
        for (; channel->figures && point < last && point->time - ledger->begin <= end; point++)
            if (point->time - ledger->begin > slice_start(ledger))
                windows_add_update(windows, (struct update){point->time - ledger->begin,
                                                            point->time - point->correction - ledger->begin,
                                                            point->joules, (uint32_t)channel->sensor, point->flags});
    }
}

static size_t bins_until(const struct ledger *ledger, int64_t end)
{
    return (size_t)((end - slice_start(ledger) + BIN_LENGTH - 1) / BIN_LENGTH);
}

static void take_substep(const struct stretch *stretch, void *context)
{
    struct ledger *ledger = context;
    windows_add_stretch(&ledger->windows[SUBJECT_SUBSTEPS], ledger->slice, *stretch);
}

static void book_substeps(struct ledger *ledger, int64_t end)
{
    struct windows *windows = &ledger->windows[SUBJECT_SUBSTEPS];
    int64_t until;
    const unsigned first = peek(ledger->marks, &ledger->marks_reader, &until);
    if (ledger->awaits_label && first != LABEL_UNKNOWN)
        windows_relabel(windows, LABEL_UNKNOWN, first);
    begin_window_slice(ledger, windows, end);
    ledger->awaits_label =
        read_lane(ledger, ledger->marks, &ledger->marks_reader, end, &ledger->node, 1) == LABEL_UNKNOWN;
    occupancy_drain(&ledger->node, bins_until(ledger, end), take_substep, ledger);
}

static void take_region(const struct stretch *stretch, void *context)
{
    struct ledger *ledger = context;
    const double share = stretch->share;
    ledger->path_share_s[stretch->label] += share * to_seconds(stretch->bins * BIN_LENGTH);
    FOR_EACH_CHANNEL (channel, ledger)
        channel->path_j[stretch->label] +=
            share * (channel->bin_j[stretch->first + stretch->bins] - channel->bin_j[stretch->first]);
    if (ledger->options.keeps_windows)
        windows_add_stretch(&ledger->windows[SUBJECT_REGIONS], ledger->slice, *stretch);
}

/* Ranks have equal shares of the node. */
static void read_rank(struct ledger *ledger, size_t first, size_t lane_count, int64_t end, bool *done)
{
    struct lane *lanes = ledger->board->lanes;
    const double share = 1.0 / ledger->options.ranks;
    size_t threads = 0;
    for (size_t i = first; i < lane_count; i++)
        threads += lanes[i].owner == lanes[first].owner;
    for (size_t i = first; i < lane_count; i++) {
        if (lanes[i].owner == lanes[first].owner) {
            read_lane(ledger, &lanes[i], &ledger->readers[i], end, threads > 1 ? &ledger->threads : &ledger->node,
                      threads > 1 ? 1 : share);
            done[i] = true;
        }
    }
    if (threads > 1)
        occupancy_fold(&ledger->node, &ledger->threads, share);
}

static void book_regions(struct ledger *ledger, size_t lane_count, int64_t end)
{
    const size_t bins = bins_until(ledger, end);
    bool done[MAX_LANES] = {false};
    for (size_t i = 0; i < lane_count; i++)
        if (!done[i])
            read_rank(ledger, i, lane_count, end, done);

    if (ledger->options.keeps_windows)
        begin_window_slice(ledger, &ledger->windows[SUBJECT_REGIONS], end);
    occupancy_drain(&ledger->node, bins, take_region, ledger);
}

static void book_sites(struct ledger *ledger, int64_t end)
{
    struct slice_energy slice = {.from = ledger->begin + slice_start(ledger), .until = ledger->begin + end};
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        for (size_t edge = 0; edge <= SLICE_BINS; edge++)
            slice.joules[figure][edge] = NAN;
        FOR_EACH_CHANNEL (channel, ledger)
            for (size_t edge = 0; channel->figures & 1U << figure && curve_last(&channel->curve) && edge <= SLICE_BINS;
                 edge++)
                slice.joules[figure][edge] = add_measured(slice.joules[figure][edge], channel->bin_j[edge]);
    }
    sites_book(&ledger->sites, &ledger->board->samples, &slice);
}

static void take_sample(struct ledger *ledger, int64_t end)
{
    const struct ledger_options *options = &ledger->options;
    const int64_t length = end - ledger->samples * options->interval;
    const int track = ledger->samples < options->detail_from    ? TRACK_BEFORE
                      : ledger->samples < options->detail_until ? TRACK_DETAIL
                                                                : TRACK_AFTER;
    FOR_EACH_CHANNEL (channel, ledger) {
        const double joules = joules_at(ledger, channel, end) - channel->sampled_j;
        const struct curve *curve = &channel->curve;
        uint32_t flags = channel->flags | curve_release(&channel->curve, ledger->begin + end - 1);
        flags |= curve->first + 1 < curve->end ? curve->points[curve->first + 1].flags : PM_MPI_FLAG_GAP;
        track_add(&channel->tracks[track],
                  (struct cell){joules, flags & PM_MPI_FLAG_GAP ? NAN : (float)(joules / to_seconds(length)), flags});
        seconds_note_flags(ledger, channel, flags);
        channel->sampled_j += joules;
        channel->flags = 0;
    }
    ledger->samples++;
}

static void book_slice(struct ledger *ledger, int64_t end)
{
    if (ledger->slice == 0) {
        FOR_EACH_CHANNEL (channel, ledger) {
            channel->begin_j = channel->sampled_j = joules_at(ledger, channel, 0);
            curve_release(&channel->curve, ledger->begin);
        }
    }
    const size_t lane_count = min_size(ledger->board->lane_count, MAX_LANES);
    if (ledger->marks)
        book_substeps(ledger, end);
    if (lane_count > 0 || ledger->options.keeps_sites)
        FOR_EACH_CHANNEL (channel, ledger)
            curve_tabulate(&channel->curve, ledger->begin + slice_start(ledger), BIN_LENGTH, SLICE_BINS + 1,
                           channel->bin_j);
    if (lane_count > 0)
        book_regions(ledger, lane_count, end);
    if (ledger->options.keeps_sites)
        book_sites(ledger, end);
    if (ledger->options.keeps_seconds && (ledger->seconds + 1) * SECOND <= end)
        seconds_book(ledger);
    while ((ledger->samples + 1) * ledger->options.interval <= end)
        take_sample(ledger, (ledger->samples + 1) * ledger->options.interval);
    FOR_EACH_CHANNEL (channel, ledger)
        channel->flags |= curve_release(&channel->curve, ledger->begin + end - 1);
    ledger->end = ledger->begin + end;
    ledger->slice++;
}

static void *keep_books(void *argument)
{
    struct ledger *ledger = argument;
    pthread_mutex_lock(&ledger->lock);
    for (int64_t lag = USUAL_LAG; !ledger->stopping;) {
        const int64_t end = slice_start(ledger) + SLICE_LENGTH;
        /* Waking costs more than booking, so slices are taken in pairs. */
        const int64_t due = ledger->begin + end + max_i64(lag, ledger->slice % 2 ? 0 : USUAL_LAG + SLICE_LENGTH);
        if (thread_wait_until(&ledger->wake, &ledger->lock, due) || ledger->stopping)
            continue;
        const bool ready = fetch_points(ledger, end) || lag >= LONGEST_LAG;
        if (ready)
            book_slice(ledger, end);
        lag = ready ? USUAL_LAG : lag + RETRY_PERIOD;
    }
    pthread_mutex_unlock(&ledger->lock);
    return NULL;
}

static bool has_work(const struct ledger *ledger)
{
    return ledger->channel_count > 0 || ledger->options.keeps_seconds || ledger->options.keeps_sites;
}

void ledger_begin(struct ledger *ledger, int64_t time)
{
    ledger->begin = ledger->end = time;
    ledger->running = has_work(ledger) && thread_start(&ledger->thread, "books", keep_books, ledger);
}

void ledger_summarise(const struct ledger *ledger, const struct channel *channel, struct sensor_summary *summary)
{
    meter_summarise(ledger->meter, channel->sensor, ledger->finished ? ledger->end : clock_now(), summary);
    if (!ledger->finished && !isnan(summary->joules))
        summary->joules = joules_at(ledger, channel, ledger->end - ledger->begin) - channel->begin_j;
}

void ledger_pause(struct ledger *ledger)
{
    if (!ledger->running)
        return;
    pthread_mutex_lock(&ledger->lock);
    ledger->stopping = true;
    pthread_cond_signal(&ledger->wake);
    pthread_mutex_unlock(&ledger->lock);
    pthread_join(ledger->thread, NULL);
    ledger->running = false;
}

void ledger_finish(struct ledger *ledger, int64_t time)
{
    const int64_t end = time - ledger->begin;
    fetch_points(ledger, end);
    while (has_work(ledger) && slice_start(ledger) < end)
        book_slice(ledger, min_i64(slice_start(ledger) + SLICE_LENGTH, end));
    if (ledger->channel_count > 0 && ledger->samples * ledger->options.interval < end)
        take_sample(ledger, end);
    ledger->end = time;
    ledger->finished = true;
}

#include "agent/attribution/attribution.h"

#include "agent/attribution/seconds.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A slice is booked once the meters have passed it, but before the lanes can have lost it. */
#define USUAL_LAG (250 * MILLISECOND)
#define LONGEST_LAG (1500 * MILLISECOND)
#define RETRY_PERIOD (100 * MILLISECOND)

struct attribution *attribution_create(struct meter *meter, struct node_shm *shm,
                                       const struct attribution_options *options)
{
    struct attribution *attribution =
        mmap(NULL, sizeof *attribution, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (attribution == MAP_FAILED)
        return NULL;
    madvise(attribution, sizeof *attribution, MADV_NOHUGEPAGE);
    attribution->options = *options;
    attribution->meter = meter;
    attribution->shm = shm;
    attribution->marks = options->keeps_windows ? &attribution->marks_storage : NULL;
    attribution->marks_storage.current = LABEL_UNKNOWN;
    thread_init_waiting(&attribution->lock, &attribution->wake);
    /* Those that count come first, in case there are too many. */
    for (int counted = 1; counted >= 0; counted--) {
        for (size_t i = 0; i < meter_sensor_count(meter) && attribution->channel_count < MAX_CHANNELS; i++) {
            const struct account_entry *entry = meter_entry(meter, i);
            struct channel *channel = &attribution->channels[attribution->channel_count];
            if (entry->sensor->quantity != QUANTITY_ENERGY || entry->sensor->unreadable ||
                (entry->figures != 0) != counted || !curve_create(&channel->curve))
                continue;
            channel->sensor = i;
            channel->figures = entry->figures & ~(1U << SUM_CORES);
            for (int track = 0; track < TRACK_COUNT; track++)
                channel->tracks[track].capacity = track == TRACK_DETAIL ? options->detail_samples : options->samples;
            attribution->channel_count++;
        }
    }
    return attribution;
}

void attribution_destroy(struct attribution *attribution)
{
    if (!attribution)
        return;
    FOR_EACH_CHANNEL (channel, attribution) {
        curve_destroy(&channel->curve);
        for (int track = 0; track < TRACK_COUNT; track++)
            track_destroy(&channel->tracks[track]);
    }
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        windows_destroy(&attribution->windows[subject]);
    pthread_cond_destroy(&attribution->wake);
    pthread_mutex_destroy(&attribution->lock);
    munmap(attribution, sizeof *attribution);
}

/* Returns whether every sensor that is alive has passed the time. */
static bool fetch_points(struct attribution *attribution, int64_t time)
{
    bool passed = true;
    FOR_EACH_CHANNEL (channel, attribution) {
        bool alive = meter_drain(attribution->meter, channel->sensor, &channel->curve);
        passed &= !alive || curve_last(&channel->curve)->time >= attribution->begin + time;
    }
    return passed;
}

static double joules_at(const struct attribution *attribution, const struct channel *channel, int64_t time)
{
    return add_measured(curve_joules_at(&channel->curve, attribution->begin + time), 0);
}

static int64_t slice_start(const struct attribution *attribution)
{
    return attribution->slice * SLICE_LENGTH;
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
static unsigned read_lane(struct attribution *attribution, struct lane *lane, struct lane_reader *reader, int64_t end,
                          struct occupancy *occupancy, double share)
{
    const int64_t start = reader->time = slice_start(attribution);
    unsigned label = 0;
    for (int64_t until; reader->time < end; reader->time = until) {
        label = peek(lane, reader, &until);
        until = min_i64(until, end);
        if (occupancy_add(occupancy, label, reader->time - start, until - start, share) && lane != attribution->marks)
            attribution->path_seen_s[label] += to_seconds(until - reader->time);
    }
    return label;
}

static void begin_window_slice(struct attribution *attribution, struct windows *windows, int64_t end)
{
    windows_begin_slice(windows, attribution->slice);
    FOR_EACH_CHANNEL (channel, attribution) {
        const struct point *point = channel->curve.points + channel->curve.first,
                           *last = channel->curve.points + channel->curve.end;
        for (; channel->figures && point < last && point->time - attribution->begin <= end; point++)
            if (point->time - attribution->begin > slice_start(attribution))
                windows_add_update(windows, (struct update){point->time - attribution->begin,
                                                            point->time - point->correction - attribution->begin,
                                                            point->joules, (uint32_t)channel->sensor, point->flags});
    }
}

static size_t bins_until(const struct attribution *attribution, int64_t end)
{
    return (size_t)((end - slice_start(attribution) + BIN_LENGTH - 1) / BIN_LENGTH);
}

static void take_substep(const struct stretch *stretch, void *context)
{
    struct attribution *attribution = context;
    windows_add_stretch(&attribution->windows[SUBJECT_SUBSTEPS], attribution->slice, *stretch);
}

static void attribute_substeps(struct attribution *attribution, int64_t end)
{
    struct windows *windows = &attribution->windows[SUBJECT_SUBSTEPS];
    int64_t until;
    const unsigned first = peek(attribution->marks, &attribution->marks_reader, &until);
    if (attribution->awaits_label && first != LABEL_UNKNOWN)
        windows_relabel(windows, LABEL_UNKNOWN, first);
    begin_window_slice(attribution, windows, end);
    attribution->awaits_label = read_lane(attribution, attribution->marks, &attribution->marks_reader, end,
                                          &attribution->node, 1) == LABEL_UNKNOWN;
    occupancy_drain(&attribution->node, bins_until(attribution, end), take_substep, attribution);
}

static void take_region(const struct stretch *stretch, void *context)
{
    struct attribution *attribution = context;
    const double share = stretch->share;
    attribution->path_share_s[stretch->label] += share * to_seconds(stretch->bins * BIN_LENGTH);
    FOR_EACH_CHANNEL (channel, attribution)
        channel->path_j[stretch->label] +=
            share * (channel->bin_j[stretch->first + stretch->bins] - channel->bin_j[stretch->first]);
    if (attribution->options.keeps_windows)
        windows_add_stretch(&attribution->windows[SUBJECT_REGIONS], attribution->slice, *stretch);
}

/* Ranks have equal shares of the node. */
static void read_rank(struct attribution *attribution, size_t first, size_t lane_count, int64_t end, bool *done)
{
    struct lane *lanes = attribution->shm->lanes;
    const double share = 1.0 / attribution->options.ranks;
    size_t threads = 0;
    for (size_t i = first; i < lane_count; i++)
        threads += lanes[i].owner == lanes[first].owner;
    for (size_t i = first; i < lane_count; i++) {
        if (lanes[i].owner == lanes[first].owner) {
            read_lane(attribution, &lanes[i], &attribution->readers[i], end,
                      threads > 1 ? &attribution->threads : &attribution->node, threads > 1 ? 1 : share);
            done[i] = true;
        }
    }
    if (threads > 1)
        occupancy_fold(&attribution->node, &attribution->threads, share);
}

static void attribute_regions(struct attribution *attribution, size_t lane_count, int64_t end)
{
    const size_t bins = bins_until(attribution, end);
    bool done[MAX_LANES] = {false};
    for (size_t i = 0; i < lane_count; i++)
        if (!done[i])
            read_rank(attribution, i, lane_count, end, done);

    if (attribution->options.keeps_windows)
        begin_window_slice(attribution, &attribution->windows[SUBJECT_REGIONS], end);
    occupancy_drain(&attribution->node, bins, take_region, attribution);
}

static void attribute_sites(struct attribution *attribution, int64_t end)
{
    struct slice_energy slice = {.from = attribution->begin + slice_start(attribution),
                                 .until = attribution->begin + end};
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        for (size_t edge = 0; edge <= SLICE_BINS; edge++)
            slice.joules[figure][edge] = NAN;
        FOR_EACH_CHANNEL (channel, attribution)
            for (size_t edge = 0; channel->figures & 1U << figure && curve_last(&channel->curve) && edge <= SLICE_BINS;
                 edge++)
                slice.joules[figure][edge] = add_measured(slice.joules[figure][edge], channel->bin_j[edge]);
    }
    sites_attribute(&attribution->sites, &attribution->shm->samples, &slice);
}

static void take_sample(struct attribution *attribution, int64_t end)
{
    const struct attribution_options *options = &attribution->options;
    const int64_t length = end - attribution->samples * options->interval;
    const int track = attribution->samples < options->detail_from    ? TRACK_BEFORE
                      : attribution->samples < options->detail_until ? TRACK_DETAIL
                                                                     : TRACK_AFTER;
    FOR_EACH_CHANNEL (channel, attribution) {
        const double joules = joules_at(attribution, channel, end) - channel->sampled_j;
        const struct curve *curve = &channel->curve;
        uint32_t flags = channel->flags | curve_release(&channel->curve, attribution->begin + end - 1);
        flags |= curve->first + 1 < curve->end ? curve->points[curve->first + 1].flags : PM_MPI_FLAG_GAP;
        track_add(&channel->tracks[track],
                  (struct cell){joules, flags & PM_MPI_FLAG_GAP ? NAN : (float)(joules / to_seconds(length)), flags});
        seconds_note_flags(attribution, channel, flags);
        channel->sampled_j += joules;
        channel->flags = 0;
    }
    attribution->samples++;
}

static void attribute_slice(struct attribution *attribution, int64_t end)
{
    if (attribution->slice == 0) {
        FOR_EACH_CHANNEL (channel, attribution) {
            channel->begin_j = channel->sampled_j = joules_at(attribution, channel, 0);
            curve_release(&channel->curve, attribution->begin);
        }
    }
    const size_t lane_count = min_size(attribution->shm->lane_count, MAX_LANES);
    if (attribution->marks)
        attribute_substeps(attribution, end);
    if (lane_count > 0 || attribution->options.keeps_sites)
        FOR_EACH_CHANNEL (channel, attribution)
            curve_tabulate(&channel->curve, attribution->begin + slice_start(attribution), BIN_LENGTH, SLICE_BINS + 1,
                           channel->bin_j);
    if (lane_count > 0)
        attribute_regions(attribution, lane_count, end);
    if (attribution->options.keeps_sites)
        attribute_sites(attribution, end);
    if (attribution->options.keeps_seconds && (attribution->seconds + 1) * SECOND <= end)
        seconds_add(attribution);
    while ((attribution->samples + 1) * attribution->options.interval <= end)
        take_sample(attribution, (attribution->samples + 1) * attribution->options.interval);
    FOR_EACH_CHANNEL (channel, attribution)
        channel->flags |= curve_release(&channel->curve, attribution->begin + end - 1);
    attribution->end = attribution->begin + end;
    attribution->slice++;
}

static void *keep_books(void *argument)
{
    struct attribution *attribution = argument;
    pthread_mutex_lock(&attribution->lock);
    for (int64_t lag = USUAL_LAG; !attribution->stopping;) {
        const int64_t end = slice_start(attribution) + SLICE_LENGTH;
        /* Waking costs more than booking, so slices are taken in pairs. */
        const int64_t due =
            attribution->begin + end + max_i64(lag, attribution->slice % 2 ? 0 : USUAL_LAG + SLICE_LENGTH);
        if (thread_wait_until(&attribution->wake, &attribution->lock, due) || attribution->stopping)
            continue;
        const bool ready = fetch_points(attribution, end) || lag >= LONGEST_LAG;
        if (ready)
            attribute_slice(attribution, end);
        lag = ready ? USUAL_LAG : lag + RETRY_PERIOD;
    }
    pthread_mutex_unlock(&attribution->lock);
    return NULL;
}

static bool has_work(const struct attribution *attribution)
{
    return attribution->channel_count > 0 || attribution->options.keeps_seconds || attribution->options.keeps_sites;
}

void attribution_begin(struct attribution *attribution, int64_t time)
{
    attribution->begin = attribution->end = time;
    attribution->running =
        has_work(attribution) && thread_start(&attribution->thread, "books", keep_books, attribution);
}

void attribution_summarise(const struct attribution *attribution, const struct channel *channel,
                           struct sensor_summary *summary)
{
    meter_summarise(attribution->meter, channel->sensor, attribution->finished ? attribution->end : clock_now(),
                    summary);
    if (!attribution->finished && !isnan(summary->joules))
        summary->joules = joules_at(attribution, channel, attribution->end - attribution->begin) - channel->begin_j;
}

void attribution_pause(struct attribution *attribution)
{
    if (!attribution->running)
        return;
    pthread_mutex_lock(&attribution->lock);
    attribution->stopping = true;
    thread_wake(&attribution->wake);
    pthread_mutex_unlock(&attribution->lock);
    thread_join(attribution->thread);
    attribution->running = false;
}

void attribution_finish(struct attribution *attribution, int64_t time)
{
    const int64_t end = time - attribution->begin;
    fetch_points(attribution, end);
    while (has_work(attribution) && slice_start(attribution) < end)
        attribute_slice(attribution, min_i64(slice_start(attribution) + SLICE_LENGTH, end));
    if (attribution->channel_count > 0 && attribution->samples * attribution->options.interval < end)
        take_sample(attribution, end);
    attribution->end = time;
    attribution->finished = true;
}

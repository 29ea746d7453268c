#include "agent/attribution/attribution.h"

#include "agent/attribution/seconds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A slice is attributed once the meters have passed it, but before the threads' rings can have lost it. */
#define USUAL_LAG (250 * MILLISECOND)
#define LONGEST_LAG (1500 * MILLISECOND)
#define RETRY_PERIOD (100 * MILLISECOND)

void attribution_follow_choice(struct attribution *attribution)
{
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        const unsigned components =
            node_meters_entry(attribution->meters, sensor->number)->components & ~(1U << SUM_CORES);
        /* The next second's row then gets the energy that the old choice missed. */
        if (components != sensor->components && attribution->options.seconds->count > 0)
            attribution->flags_this_second |= PM_MPI_FLAG_GAP;
        sensor->components = components;
    }
}

struct attribution *attribution_create(struct node_meters *meters, struct node_shm *shm,
                                       const struct attribution_options *options)
{
    struct attribution *attribution =
        mmap(NULL, sizeof *attribution, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (attribution == MAP_FAILED)
        return NULL;
    madvise(attribution, sizeof *attribution, MADV_NOHUGEPAGE);
    attribution->options = *options;
    attribution->meters = meters;
    attribution->logs.shm = shm;
    pthread_mutex_init(&attribution->logs.lock, NULL);
    attribution->lag = USUAL_LAG;
    /* Counted sensors come first, in case there are too many sensors. */
    for (int counted = 1; counted >= 0; counted--) {
        for (size_t i = 0;
             i < node_meters_sensor_count(meters) && attribution->energy_sensor_count < MAX_ENERGY_SENSORS; i++) {
            const struct sensor_entry *entry = node_meters_entry(meters, i);
            struct energy_sensor *sensor = &attribution->energy_sensors[attribution->energy_sensor_count];
            if (entry->sensor->quantity != QUANTITY_ENERGY || entry->sensor->unreadable ||
                (entry->components != 0) != counted || !curve_create(&sensor->curve))
                continue;
            sensor->number = i;
            for (int section = 0; section < TIMELINE_SECTIONS; section++)
                sensor->timeline_sections[section].capacity =
                    section == TIMELINE_DETAIL ? options->detail_samples : options->samples;
            attribution->energy_sensor_count++;
        }
    }
    attribution_follow_choice(attribution);
    return attribution;
}

void attribution_destroy(struct attribution *attribution)
{
    if (!attribution)
        return;
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        curve_destroy(&sensor->curve);
        for (int section = 0; section < TIMELINE_SECTIONS; section++)
            timeline_section_destroy(&sensor->timeline_sections[section]);
    }
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        windows_destroy(&attribution->windows[subject]);

    munmap(attribution, sizeof *attribution);
}

/* Returns whether every sensor that is alive has passed the time. */
static bool fetch_points(struct attribution *attribution, int64_t time)
{
    bool passed = true;
    attribution_follow_choice(attribution);
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        bool alive = node_meters_drain(attribution->meters, sensor->number, &sensor->curve);
        passed &= !alive || curve_last(&sensor->curve)->time >= attribution->begin + time;
    }
    return passed;
}

static double joules_at(const struct attribution *attribution, const struct energy_sensor *sensor, int64_t time)
{
    return add_measured(curve_joules_at(&sensor->curve, attribution->begin + time), 0);
}

static int64_t slice_start(const struct attribution *attribution)
{
    return attribution->slice * SLICE_LENGTH;
}

/* Returns the label that holds at the reader's time, and sets `until` to when it stops holding. */
static unsigned peek_label(struct label_ring *ring, struct ring_reader *reader, int64_t *until)
{
    const unsigned current = atomic_load_explicit(&ring->current, memory_order_acquire);
    const uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    if (head - reader->next > RING_RECORDS)
        reader->next = head - RING_RECORDS;
    for (; reader->next < head; reader->next++) {
        const uint64_t record = atomic_load_explicit(&ring->records[reader->next % RING_RECORDS], memory_order_relaxed);
        *until = record_until(record);
        if (*until > reader->time)
            return record_label(record);
    }
    *until = INT64_MAX;
    return current % MAX_LABELS;
}

/* Adds the ring's labels, from the slice's start to `end`, to the occupancy. Returns the last label. */
static unsigned read_ring(struct attribution *attribution, struct label_ring *ring, struct ring_reader *reader,
                          int64_t end, struct occupancy *occupancy, double share)
{
    const int64_t start = reader->time = slice_start(attribution);
    unsigned label = 0;
    for (int64_t until; reader->time < end; reader->time = until) {
        label = peek_label(ring, reader, &until);
        until = min_i64(until, end);
        if (occupancy_add(occupancy, label, reader->time - start, until - start, share) &&
            reader != &attribution->phase_reader)
            attribution->path_seen_s[label] += to_seconds(until - reader->time);
    }
    return label;
}

/* Starts the slice in the windows, and gives them the counted sensors' updates in it. */
static void begin_window_slice(struct attribution *attribution, struct windows *windows, int64_t end)
{
    windows_begin_slice(windows, attribution->slice);
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        const struct point *point = sensor->curve.points + sensor->curve.first,
                           *last = sensor->curve.points + sensor->curve.end;
        for (; sensor->components && point < last && point->time - attribution->begin <= end; point++)
            if (point->time - attribution->begin > slice_start(attribution))
                windows_add_update(windows,
                                   (struct update){.time = point->time - attribution->begin,
                                                   .meter_time = point->time - point->correction - attribution->begin,
                                                   .joules = point->joules,
                                                   .sensor = (uint32_t)sensor->number,
                                                   .flags = point->flags});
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
    struct label_ring *ring = &attribution->options.phases->ring;
    int64_t until;
    const unsigned first = peek_label(ring, &attribution->phase_reader, &until);
    if (attribution->awaits_label && first != LABEL_UNKNOWN)
        windows_relabel(windows, LABEL_UNKNOWN, first);
    begin_window_slice(attribution, windows, end);
    attribution->awaits_label =
        read_ring(attribution, ring, &attribution->phase_reader, end, &attribution->node, 1) == LABEL_UNKNOWN;
    occupancy_drain(&attribution->node, bins_until(attribution, end), take_substep, attribution);
}

static void take_region(const struct stretch *stretch, void *context)
{
    struct attribution *attribution = context;
    const double share = stretch->share;
    attribution->path_share_s[stretch->label] += share * to_seconds(stretch->bins * BIN_LENGTH);
    FOR_EACH_ENERGY_SENSOR (sensor, attribution)
        sensor->path_j[stretch->label] +=
            share * (sensor->bin_j[stretch->first + stretch->bins] - sensor->bin_j[stretch->first]);
    if (attribution->options.phases)
        windows_add_stretch(&attribution->windows[SUBJECT_REGIONS], attribution->slice, *stretch);
}

/* Reads the rings of all threads of the rank that has log `first`, and marks them `done`. Ranks have equal shares of
 * the node. */
static void read_rank(struct attribution *attribution, size_t first, size_t log_count, int64_t end, bool *done)
{
    struct thread_log *const *logs = attribution->logs.list;
    const double share = 1.0 / attribution->options.ranks;
    size_t threads = 0;
    for (size_t i = first; i < log_count; i++)
        threads += logs[i]->rank == logs[first]->rank;
    for (size_t i = first; i < log_count; i++) {
        if (logs[i]->rank == logs[first]->rank) {
            read_ring(attribution, &logs[i]->ring, &attribution->log_readers[i], end,
                      threads > 1 ? &attribution->threads : &attribution->node, threads > 1 ? 1 : share);
            done[i] = true;
        }
    }
    if (threads > 1)
        occupancy_fold(&attribution->node, &attribution->threads, share);
}

static void attribute_regions(struct attribution *attribution, size_t log_count, int64_t end)
{
    const size_t bins = bins_until(attribution, end);
    bool done[MAX_THREAD_LOGS] = {false};
    for (size_t i = 0; i < log_count; i++)
        if (!done[i])
            read_rank(attribution, i, log_count, end, done);

    if (attribution->options.phases)
        begin_window_slice(attribution, &attribution->windows[SUBJECT_REGIONS], end);
    occupancy_drain(&attribution->node, bins, take_region, attribution);
}

struct slice_windows {
    struct windows *windows;
    int64_t slice;
};

static void take_sampled(const struct stretch *stretch, void *context)
{
    const struct slice_windows *target = context;
    windows_add_stretch(target->windows, target->slice, *stretch);
}

static void keep_sampled(struct attribution *attribution, enum subject subject, struct site_stretches *stretches,
                         int64_t end)
{
    struct slice_windows target = {.windows = &attribution->windows[subject], .slice = attribution->slice};
    begin_window_slice(attribution, target.windows, end);
    site_stretches_drain(stretches, bins_until(attribution, end), take_sampled, &target);
}

static void attribute_sites(struct attribution *attribution, int64_t end)
{
    struct slice_energy slice = {.from = attribution->begin + slice_start(attribution),
                                 .until = attribution->begin + end};
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        for (size_t edge = 0; edge <= SLICE_BINS; edge++)
            slice.joules[component][edge] = NAN;
        FOR_EACH_ENERGY_SENSOR (sensor, attribution)
            for (size_t edge = 0;
                 sensor->components & 1U << component && curve_last(&sensor->curve) && edge <= SLICE_BINS; edge++)
                slice.joules[component][edge] = add_measured(slice.joules[component][edge], sensor->bin_j[edge]);
    }
    struct samples *samples = &attribution->logs.shm->samples;
    struct sample_stretches *stretches = attribution->options.phases ? &attribution->sample_stretches : NULL;
    sites_attribute(&attribution->sites, samples, &slice, stretches);
    if (!stretches)
        return;
    keep_sampled(attribution, SUBJECT_FUNCTIONS, &stretches->by_site, end);
    if (samples->call_paths.count > 0)
        keep_sampled(attribution, SUBJECT_CALL_PATHS, &stretches->by_call_path, end);
    else
        memset(&stretches->by_call_path, 0, sizeof stretches->by_call_path);
}

static int current_section(const struct attribution *attribution)
{
    if (attribution->samples < attribution->options.detail_from)
        return TIMELINE_BEFORE;
    return attribution->samples < attribution->options.detail_until ? TIMELINE_DETAIL : TIMELINE_AFTER;
}

static void add_timeline_sample(struct attribution *attribution, int64_t end)
{
    const struct attribution_options *options = &attribution->options;
    const int64_t length = end - attribution->samples * options->interval;
    const int section = current_section(attribution);
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        const double joules = joules_at(attribution, sensor, end) - sensor->sampled_j;
        const struct curve *curve = &sensor->curve;
        uint32_t flags = sensor->flags | curve_release(&sensor->curve, attribution->begin + end - 1);
        flags |= curve->first + 1 < curve->end ? curve->points[curve->first + 1].flags : PM_MPI_FLAG_GAP;
        const float watts = flags & PM_MPI_FLAG_GAP ? NAN : (float)(joules / to_seconds(length));
        timeline_section_add(&sensor->timeline_sections[section],
                             (struct timeline_cell){.joules = joules, .peak_w = watts, .flags = flags});
        seconds_note_flags(attribution, sensor, flags);
        sensor->sampled_j += joules;
        sensor->flags = 0;
    }
    attribution->samples++;
}

static void attribute_slice(struct attribution *attribution, int64_t end)
{
    if (attribution->slice == 0) {
        FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
            sensor->begin_j = sensor->sampled_j = joules_at(attribution, sensor, 0);
            curve_release(&sensor->curve, attribution->begin);
        }
    }
    attached_logs_update(&attribution->logs);
    const size_t log_count = attribution->logs.count;
    if (attribution->options.phases)
        attribute_substeps(attribution, end);
    if (log_count > 0 || attribution->options.keeps_sites)
        FOR_EACH_ENERGY_SENSOR (sensor, attribution)
            curve_tabulate(&sensor->curve, attribution->begin + slice_start(attribution), BIN_LENGTH, SLICE_BINS + 1,
                           sensor->bin_j);
    if (log_count > 0)
        attribute_regions(attribution, log_count, end);
    if (attribution->options.keeps_sites)
        attribute_sites(attribution, end);
    if ((attribution->options.seconds->count + 1) * SECOND <= end)
        seconds_add(attribution);
    while ((attribution->samples + 1) * attribution->options.interval <= end)
        add_timeline_sample(attribution, (attribution->samples + 1) * attribution->options.interval);
    FOR_EACH_ENERGY_SENSOR (sensor, attribution)
        sensor->flags |= curve_release(&sensor->curve, attribution->begin + end - 1);
    attribution->end = attribution->begin + end;
    attribution->slice++;
}

void attribution_begin(struct attribution *attribution, int64_t time)
{
    attribution->begin = attribution->end = time;
}

int64_t attribution_advance(struct attribution *attribution, int64_t now)
{
    for (;;) {
        const int64_t end = slice_start(attribution) + SLICE_LENGTH, due = attribution->begin + end + attribution->lag;
        if (now < due)
            return due;
        const bool is_ready = fetch_points(attribution, end) || attribution->lag >= LONGEST_LAG;
        if (is_ready)
            attribute_slice(attribution, end);
        attribution->lag = is_ready ? USUAL_LAG : attribution->lag + RETRY_PERIOD;
    }
}

void attribution_summarise(const struct attribution *attribution, const struct energy_sensor *sensor,
                           struct sensor_summary *summary)
{
    node_meters_summarise(attribution->meters, sensor->number, attribution->finished ? attribution->end : clock_now(),
                          summary);
    if (!attribution->finished && !isnan(summary->joules))
        summary->joules = joules_at(attribution, sensor, attribution->end - attribution->begin) - sensor->begin_j;
}

void attribution_finish(struct attribution *attribution, int64_t time)
{
    const int64_t end = time - attribution->begin;
    attached_logs_update(&attribution->logs);
    fetch_points(attribution, end);
    while (slice_start(attribution) < end)
        attribute_slice(attribution, min_i64(slice_start(attribution) + SLICE_LENGTH, end));
    if (attribution->energy_sensor_count > 0 && attribution->samples * attribution->options.interval < end)
        add_timeline_sample(attribution, end);
    attribution->end = time;
    attribution->finished = true;
}

/* Reads a node's energy, power and gauges off its sensors' curves. */
#include "agent/meter/node_meters_private.h"

#define LAST_READ_LIMIT SECOND

static bool gives_energy(const struct tracker *tracker)
{
    return tracker->sensor->quantity == QUANTITY_ENERGY && !tracker->sensor->unreadable;
}

static bool is_hung(const struct sampler_data *data, int64_t now)
{
    return data->reading_since != 0 && now - data->reading_since > SENSOR_TIMEOUT;
}

void node_meters_await(struct node_meters *meters, bool (*test)(const struct tracker *tracker), int64_t deadline)
{
    for (int64_t now; (now = clock_now()) < deadline; clock_nap(250 * MICROSECOND)) {
        bool all = true;
        FOR_EACH_ACTIVE_SOURCE (source, meters) {
            sampler_lock(source->sampler);
            for (size_t i = 0; i < source->count && !is_hung(source->data, now); i++)
                all &= !gives_energy(&source->data->trackers[i]) || test(&source->data->trackers[i]);
            sampler_unlock(source->sampler);
        }
        if (all)
            return;
    }
}

static void call_trackers(struct node_meters *meters, void (*call)(struct tracker *tracker, int64_t time), int64_t time)
{
    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++)
            if (!source->data->trackers[i].sensor->unreadable)
                call(&source->data->trackers[i], time);
        sampler_unlock(source->sampler);
    }
}

void node_meters_hurry(struct node_meters *meters, bool hurry)
{
    FOR_EACH_ACTIVE_SOURCE (source, meters)
        sampler_hurry(source->sampler, hurry);
}

void node_meters_begin(struct node_meters *meters, int64_t time)
{
    meters->begin = meters->last_mark = time;
    call_trackers(meters, tracker_begin, time);
    node_meters_restart_whole_check(meters, WINDOW_FOR_WHOLE);
    node_meters_hurry(meters, false);
}

static bool was_read_after_end(const struct tracker *tracker)
{
    return tracker->last_read >= tracker->run_stats.to;
}

static bool is_final(const struct tracker *tracker)
{
    return tracker_covers(tracker, tracker->run_stats.to) || !tracker->alive;
}

void node_meters_end(struct node_meters *meters, int64_t time)
{
    node_meters_check_job(meters, true);
    call_trackers(meters, tracker_end, time);
    node_meters_hurry(meters, true);
    node_meters_await(meters, was_read_after_end, time + LAST_READ_LIMIT);
    node_meters_await(meters, is_final, clock_now() + LAST_UPDATE_LIMIT);
    call_trackers(meters, tracker_settle, time);
    node_meters_cross_check(meters, time, true);
    node_meters_hurry(meters, false);
}

static void note_mark(struct tracker *tracker, int64_t time)
{
    tracker->curve.last_mark = time;
}

void node_meters_note_mark(struct node_meters *meters, int64_t time, bool precise)
{
    if (time - meters->last_mark > 100 * MILLISECOND) {
        meters->last_mark = time;
        call_trackers(meters, note_mark, time);
    }
    FOR_EACH_ACTIVE_SOURCE (source, meters)
        if (precise && source->has_fast_sensor)
            sampler_request_read(source->sampler);
}

/* Also collects the trackers' faults, and extends the curves of hung sensors. */
static int64_t find_known_until(struct node_meters *meters, int64_t now)
{
    int64_t known_until = INT64_MAX;
    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++) {
            struct tracker *tracker = &source->data->trackers[i];
            if (gives_energy(tracker) && is_hung(source->data, now))
                tracker_extend_with_gap(tracker, now - now % (50 * MILLISECOND), PM_MPI_FLAG_HUNG);
            meters->faults |= meters->entries[source->first + i].components ? tracker->unreported_faults : 0;
            tracker->unreported_faults = 0;
            const struct point *last = curve_last(&tracker->curve);
            if (meters->entries[source->first + i].components)
                known_until = min_i64(known_until, last ? last->time : meters->begin);
        }
        sampler_unlock(source->sampler);
    }
    return known_until;
}

int64_t node_meters_known_until(struct node_meters *meters, int64_t now)
{
    node_meters_check_job(meters, false);
    const int64_t known_until = find_known_until(meters, now);
    if (known_until <= meters->begin || known_until == INT64_MAX)
        return known_until;
    node_meters_cross_check(meters, known_until, false);
    /* A sensor that has just begun to count may lag behind the others. */
    return meters->flags_of_next_span ? find_known_until(meters, now) : known_until;
}

uint32_t node_meters_take_faults(struct node_meters *meters)
{
    uint32_t faults = meters->faults;
    meters->faults = 0;
    return faults;
}

/* The flags of a sensor that rows should show. A sensor that is not counted leaves no gap in any sum, and a sensor
 * that never worked has not gone wrong. */
static uint32_t relevant_flags_mask(const struct tracker *tracker, unsigned components)
{
    if (components)
        return UINT32_MAX;
    return tracker->alive ? ~(uint32_t)(PM_MPI_FLAG_GAP | PM_MPI_FLAG_INTEGRATED) : PM_MPI_FLAG_IMPLAUSIBLE;
}

struct gauge_sums {
    double busy, gpu_caps[2]; /* Cray's caps, and the GPU library's */
    int busy_count;
};

static void add_gauge(struct gauges *gauges, struct gauge_sums *sums, const struct sensor *sensor, double value)
{
    if (isnan(value))
        return;
    if (sensor->quantity == QUANTITY_TEMPERATURE && sensor->index < TEMPERATURE_COUNT) {
        gauges->cpu_temp_c[sensor->index] = value;
    } else if (sensor->quantity == QUANTITY_POWER_CAP && sensor->domain == DOMAIN_NODE) {
        gauges->power_cap_w = value;
    } else if (sensor->quantity == QUANTITY_POWER_CAP && sensor->domain == DOMAIN_GPU) {
        double *sum = &sums->gpu_caps[sensor->route != ROUTE_CRAY];
        *sum = add_measured(*sum, value);
    } else if (sensor->quantity == QUANTITY_BUSY) {
        sums->busy += value;
        sums->busy_count++;
    } else if (sensor->quantity == QUANTITY_ENERGY && sensor->domain == DOMAIN_GPU &&
               sensor->route == ROUTE_GPU_DRIVER) {
        gauges->gpu_reported_power_w = add_measured(gauges->gpu_reported_power_w, value);
    }
}

/* `next` ends the segment that holds the span's start, and is NULL past the end of the curve. */
static void add_energy(struct span *span, const struct tracker *tracker, const struct point *next, unsigned components)
{
    const struct point *start = &tracker->curve.points[tracker->curve.first];
    double joules = tracker_joules_at(tracker, span->from);
    double slope = next && tracker->alive ? (next->joules - start->joules) / (double)(next->time - start->time) : 0;
    const struct point *end = next ? next : curve_last(&tracker->curve);
    bool working = tracker->alive && end && (next || end->time == span->from) && !(end->flags & PM_MPI_FLAG_GAP);
    const double watts = working ? segment_watts(start, end, tracker->sensor->instant_power) : NAN;
    for (int component = 0; component < SUM_COUNT; component++) {
        if (components & 1U << component) {
            span->joules[component] = add_measured(span->joules[component], joules);
            span->joules_per_ns[component] += slope;
            span->watts[component] += watts;
        }
    }
    span->reporting &= working || !(components & 1U << COMPONENT_TOTAL);
}

static void add_tracker(struct span *span, struct gauge_sums *sums, struct tracker *tracker, unsigned components)
{
    struct curve *curve = &tracker->curve;
    /* A point at the very time of a mark still ends that mark's segment. */
    span->flags_before |= curve_release(curve, span->from - 1) & relevant_flags_mask(tracker, components);
    const double latest = curve->end > 0 ? curve->points[curve->first].reported : NAN;
    const struct point *next = curve->first + 1 < curve->end ? &curve->points[curve->first + 1] : NULL;
    if (next) {
        span->until = min_i64(span->until, next->time + 1);
        span->flags |= next->flags & relevant_flags_mask(tracker, components);
    }
    if (tracker->sensor->quantity != QUANTITY_ENERGY) {
        add_gauge(&span->gauges, sums, tracker->sensor, latest);
        return;
    }
    add_gauge(&span->gauges, sums, tracker->sensor, next ? next->reported : latest);
    if (components && !next)
        span->until = span->from + 1;
    if (components)
        add_energy(span, tracker, next, components);
}

void node_meters_span(struct node_meters *meters, int64_t time, struct span *span)
{
    struct gauge_sums sums = {.gpu_caps = {NAN, NAN}};
    *span = (struct span){.from = time, .until = time + SECOND, .joules = {NAN, NAN, NAN, NAN, NAN}};
    span->gauges = (struct gauges){.cpu_temp_c = {NAN, NAN, NAN, NAN},
                                   .power_cap_w = NAN,
                                   .gpu_power_cap_w = NAN,
                                   .gpu_busy_percent = NAN,
                                   .gpu_reported_power_w = NAN};
    span->reporting = meters->scope != SCOPE_NONE;

    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++)
            if (!source->data->trackers[i].sensor->unreadable)
                add_tracker(span, &sums, &source->data->trackers[i], meters->entries[source->first + i].components);
        sampler_unlock(source->sampler);
    }
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (isnan(span->joules[component]))
            span->watts[component] = NAN;
    if (!span->reporting)
        span->flags |= meters->scope == SCOPE_NONE ? PM_MPI_FLAG_NO_METER : PM_MPI_FLAG_GAP;
    /* A node with no meter has no curve to carry the flag, but a suspension distorts the times of its rows too. */
    if (!span->reporting && node_meters_was_suspended(meters, meters->last_span, time))
        span->flags_before |= PM_MPI_FLAG_SUSPENDED;
    span->flags_before |= meters->flags_of_next_span;
    meters->flags_of_next_span = 0;
    meters->last_span = time;
    if (time == meters->begin)
        span->flags_before = 0;
    span->gauges.gpu_power_cap_w = isnan(sums.gpu_caps[0]) ? sums.gpu_caps[1] : sums.gpu_caps[0];
    span->gauges.gpu_busy_percent = sums.busy_count ? sums.busy / sums.busy_count : NAN;
}

struct tracker *node_meters_lock_tracker(struct node_meters *meters, size_t sensor, struct active_source **source)
{
    for (*source = meters->sources; sensor >= (*source)->first + (*source)->count;)
        ++*source;
    sampler_lock((*source)->sampler);
    return &(*source)->data->trackers[sensor - (*source)->first];
}

bool node_meters_drain(struct node_meters *meters, size_t sensor, struct curve *curve)
{
    struct active_source *source;
    node_meters_check_job(meters, false);
    struct tracker *tracker = node_meters_lock_tracker(meters, sensor, &source);
    struct curve *undrained = &tracker->undrained;
    /* The last point of each call stays behind in `undrained`, and must not be appended twice. */
    for (size_t i = undrained->first + (curve->end > 0); i < undrained->end; i++)
        curve_append(curve, undrained->points[i]);
    curve_release(undrained, INT64_MAX);
    const bool alive = tracker->alive && curve->end > 0;
    sampler_unlock(source->sampler);
    return alive;
}

void node_meters_summarise(struct node_meters *meters, size_t sensor, int64_t time, struct sensor_summary *summary)
{
    struct active_source *source;
    const struct tracker *tracker = node_meters_lock_tracker(meters, sensor, &source);
    const struct run_stats *run_stats = &tracker->run_stats;
    bool counts = gives_energy(tracker) && tracker->sensor->joules_per_count > 0;
    *summary = (struct sensor_summary){
        .source = source_kinds[source->data->set.source->id].name,
        .sensor = tracker->sensor,
        .components = meters->entries[sensor].components,
        .joules = gives_energy(tracker) ? tracker_joules_at(tracker, time) : NAN,
        .mean_reported = run_stats->value_time > 0 ? run_stats->value_seconds / run_stats->value_time : tracker->watts,
        .last_reported = tracker->watts,
        .first_reading_j = counts ? (double)run_stats->first_count * tracker->sensor->joules_per_count : NAN,
        .gap_s = to_seconds(run_stats->gap),
        .integrated_s = to_seconds(run_stats->integrated),
        .read_cost_s = source->data->reads ? to_seconds(source->data->read_time / source->data->reads) : NAN,
        .late_j = meters->late_j[sensor] + (meters->entries[sensor].components ? run_stats->late_j : 0),
        .trust = self_check_trust(&tracker->check),
        .wraps = run_stats->wraps,
        .updates = run_stats->updates,
        .flagged_periods = run_stats->flagged_periods,
    };
    for (size_t i = 0; i < run_stats->flagged_periods.count; i++)
        summary->flags |= run_stats->flagged_periods.list[i].flags & relevant_flags_mask(tracker, summary->components);
    summary->flags |= meters->entries[sensor].refuted ? PM_MPI_FLAG_IMPLAUSIBLE : 0;
    if (summary->trust == TRUST_NOTHING && !summary->components)
        summary->joules = NAN;
    sampler_unlock(source->sampler);
    summary->idle_w = node_meters_idle_watts(meters, sensor, summary->joules, time);
}

/* Reading a node's figures off its sensors' curves. */
#include "agent/meter/meter_private.h"

#define LAST_READ_LIMIT SECOND

static bool gives_energy(const struct tracker *tracker)
{
    return tracker->sensor->quantity == QUANTITY_ENERGY && !tracker->sensor->unreadable;
}

static bool is_hung(const struct sampled *sampled, int64_t now)
{
    return sampled->reading_since != 0 && now - sampled->reading_since > TRACKER_PATIENCE;
}

void meter_await(struct meter *meter, bool (*test)(const struct tracker *tracker), int64_t deadline)
{
    for (int64_t now; (now = clock_now()) < deadline; clock_nap(250 * MICROSECOND)) {
        bool all = true;
        FOR_EACH_FEED (feed, meter) {
            sampler_lock(feed->sampler);
            for (size_t i = 0; i < feed->count && !is_hung(feed->sampled, now); i++)
                all &= !gives_energy(&feed->sampled->trackers[i]) || test(&feed->sampled->trackers[i]);
            sampler_unlock(feed->sampler);
        }
        if (all)
            return;
    }
}

static void tell_trackers(struct meter *meter, void (*tell)(struct tracker *tracker, int64_t time), int64_t time)
{
    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        for (size_t i = 0; i < feed->count; i++)
            if (!feed->sampled->trackers[i].sensor->unreadable)
                tell(&feed->sampled->trackers[i], time);
        sampler_unlock(feed->sampler);
    }
}

void meter_hurry(struct meter *meter, bool hurry)
{
    FOR_EACH_FEED (feed, meter)
        sampler_hurry(feed->sampler, hurry);
}

void meter_begin(struct meter *meter, int64_t time)
{
    meter->begin = meter->last_mark = time;
    tell_trackers(meter, tracker_begin, time);
    for (size_t i = 0; i < meter->entry_count; i++) {
        struct feed *feed;
        meter_lock_tracker(meter, i, &feed)->curve.gives_rows = meter->entries[i].components != 0;
        sampler_unlock(feed->sampler);
    }
    meter_hurry(meter, false);
}

static bool was_read_after_end(const struct tracker *tracker)
{
    return tracker->last_read >= tracker->tally.to;
}

static bool is_final(const struct tracker *tracker)
{
    return tracker_covers(tracker, tracker->tally.to) || !tracker->alive;
}

void meter_end(struct meter *meter, int64_t time)
{
    meter_look_at_job(meter, true);
    tell_trackers(meter, tracker_end, time);
    meter_hurry(meter, true);
    meter_await(meter, was_read_after_end, time + LAST_READ_LIMIT);
    meter_await(meter, is_final, clock_now() + LAST_UPDATE_LIMIT);
    tell_trackers(meter, tracker_settle, time);
    meter_hurry(meter, false);
}

static void note_mark(struct tracker *tracker, int64_t time)
{
    tracker->curve.last_mark = time;
}

void meter_note_mark(struct meter *meter, int64_t time, bool precise)
{
    if (time - meter->last_mark > 100 * MILLISECOND) {
        meter->last_mark = time;
        tell_trackers(meter, note_mark, time);
    }
    FOR_EACH_FEED (feed, meter)
        if (precise && feed->fine)
            sampler_poke(feed->sampler);
}

int64_t meter_horizon(struct meter *meter, int64_t now)
{
    int64_t horizon = INT64_MAX;
    meter_look_at_job(meter, false);
    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        for (size_t i = 0; i < feed->count; i++) {
            struct tracker *tracker = &feed->sampled->trackers[i];
            if (gives_energy(tracker) && is_hung(feed->sampled, now))
                tracker_give_up(tracker, now - now % (50 * MILLISECOND), PM_MPI_FLAG_HUNG);
            meter->faults |= meter->entries[feed->first + i].components ? tracker->untold_faults : 0;
            tracker->untold_faults = 0;
            const struct point *last = curve_last(&tracker->curve);
            if (meter->entries[feed->first + i].components)
                horizon = min_i64(horizon, last ? last->time : meter->begin);
        }
        sampler_unlock(feed->sampler);
    }
    return horizon;
}

uint32_t meter_take_faults(struct meter *meter)
{
    uint32_t faults = meter->faults;
    meter->faults = 0;
    return faults;
}

/* A sensor that is not counted leaves no gap in any figure, and one that never worked has not gone wrong. */
static uint32_t telling_flags(const struct tracker *tracker, unsigned components)
{
    if (components)
        return UINT32_MAX;
    return tracker->alive ? ~(uint32_t)(PM_MPI_FLAG_GAP | PM_MPI_FLAG_INTEGRATED) : 0;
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
               sensor->route == ROUTE_GPU_LIBRARY) {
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
    span->flags_before |= curve_release(curve, span->from - 1) & telling_flags(tracker, components);
    const double latest = curve->end > 0 ? curve->points[curve->first].reported : NAN;
    const struct point *next = curve->first + 1 < curve->end ? &curve->points[curve->first + 1] : NULL;
    if (next) {
        span->until = min_i64(span->until, next->time + 1);
        span->flags |= next->flags & telling_flags(tracker, components);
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

void meter_span(struct meter *meter, int64_t time, struct span *span)
{
    struct gauge_sums sums = {.gpu_caps = {NAN, NAN}};
    *span = (struct span){.from = time, .until = time + SECOND, .joules = {NAN, NAN, NAN, NAN, NAN}};
    span->gauges = (struct gauges){{NAN, NAN, NAN, NAN}, NAN, NAN, NAN, NAN};
    span->reporting = meter->scope != SCOPE_NONE;

    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        for (size_t i = 0; i < feed->count; i++)
            if (!feed->sampled->trackers[i].sensor->unreadable)
                add_tracker(span, &sums, &feed->sampled->trackers[i], meter->entries[feed->first + i].components);
        sampler_unlock(feed->sampler);
    }
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (isnan(span->joules[component]))
            span->watts[component] = NAN;
    if (!span->reporting)
        span->flags |= meter->scope == SCOPE_NONE ? PM_MPI_FLAG_NO_METER : PM_MPI_FLAG_GAP;
    /* A node with no meter has no curve to carry the flag, and the times of its rows are as wrong. */
    if (!span->reporting && meter_was_suspended(meter, meter->last_span, time))
        span->flags_before |= PM_MPI_FLAG_SUSPENDED;
    meter->last_span = time;
    if (time == meter->begin)
        span->flags_before = 0;
    span->gauges.gpu_power_cap_w = isnan(sums.gpu_caps[0]) ? sums.gpu_caps[1] : sums.gpu_caps[0];
    span->gauges.gpu_busy_percent = sums.busy_count ? sums.busy / sums.busy_count : NAN;
}

struct tracker *meter_lock_tracker(struct meter *meter, size_t sensor, struct feed **feed)
{
    for (*feed = meter->feeds; sensor >= (*feed)->first + (*feed)->count;)
        ++*feed;
    sampler_lock((*feed)->sampler);
    return &(*feed)->sampled->trackers[sensor - (*feed)->first];
}

bool meter_drain(struct meter *meter, size_t sensor, struct curve *curve)
{
    struct feed *feed;
    meter_look_at_job(meter, false);
    struct tracker *tracker = meter_lock_tracker(meter, sensor, &feed);
    struct curve *unread = &tracker->unread;
    /* Its last point stays behind, and has been taken before. */
    for (size_t i = unread->first + (curve->end > 0); i < unread->end; i++)
        curve_append(curve, unread->points[i]);
    curve_release(unread, INT64_MAX);
    const bool alive = tracker->alive && curve->end > 0;
    sampler_unlock(feed->sampler);
    return alive;
}

void meter_summarise(struct meter *meter, size_t sensor, int64_t time, struct sensor_summary *summary)
{
    struct feed *feed;
    const struct tracker *tracker = meter_lock_tracker(meter, sensor, &feed);
    const struct tally *tally = &tracker->tally;
    bool counts = gives_energy(tracker) && tracker->sensor->joules_per_count > 0;
    *summary = (struct sensor_summary){
        .source = source_kinds[feed->sampled->set.source->id].name,
        .sensor = tracker->sensor,
        .components = meter->entries[sensor].components,
        .joules = gives_energy(tracker) ? tracker_joules_at(tracker, time) : NAN,
        .mean_reported = tally->value_time > 0 ? tally->value_seconds / tally->value_time : tracker->watts,
        .last_reported = tracker->watts,
        .first_reading_j = counts ? (double)tally->first_count * tracker->sensor->joules_per_count : NAN,
        .gap_s = to_seconds(tally->gap),
        .integrated_s = to_seconds(tally->integrated),
        .read_cost_s = feed->sampled->reads ? to_seconds(feed->sampled->read_time / feed->sampled->reads) : NAN,
        .wraps = tally->wraps,
        .updates = tally->updates,
        .episodes = tally->episodes,
    };
    for (size_t i = 0; i < tally->episodes.count; i++)
        summary->flags |= tally->episodes.list[i].flags & telling_flags(tracker, summary->components);
    sampler_unlock(feed->sampler);
    summary->idle_w = meter_idle_watts(meter, sensor, summary->joules, time);
}

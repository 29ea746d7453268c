#include "agent/meter/tracker.h"

/* No real node or component draws more, averaged over SHORTEST_CHECKED or longer. */
#define MOST_NODE_WATTS 50e3
#define MOST_COMPONENT_WATTS 10e3
#define SHORTEST_CHECKED (250 * MILLISECOND)

/* A counter that shows less than this share of what its own power readings add up to is not counting. */
#define LEAST_SHARE_OF_POWER 0.1

/* A device's power can spike above its limit, but not to this many times the limit. */
#define MOST_SPIKE_OF_LIMIT 4.0

/* Power readings further apart say too little about the time between them. */
#define LONGEST_POWER_GAP (2 * SECOND)

/* A slow counter's first update was seen late if the reads around it were further apart than this. */
#define SLOW_TICK (50 * MILLISECOND)
#define WIDEST_FIRST_READS (25 * MILLISECOND)

#define READ_FAULTS (PM_MPI_FLAG_READ_ERROR | PM_MPI_FLAG_BAD_VALUE)

bool tracker_create(struct tracker *tracker, const struct sensor *sensor)
{
    *tracker = (struct tracker){.sensor = sensor, .watts = NAN};
    tracker->run_stats = (struct run_stats){.from = INT64_MAX, .to = INT64_MAX, .joules_before = NAN};
    self_check_init(&tracker->check, sensor);
    return curve_create(&tracker->curve) && curve_create(&tracker->undrained);
}

void tracker_destroy(struct tracker *tracker)
{
    curve_destroy(&tracker->curve);
    curve_destroy(&tracker->undrained);
}

static double most_watts(const struct sensor *sensor)
{
    return sensor->domain == DOMAIN_NODE ? MOST_NODE_WATTS : MOST_COMPONENT_WATTS;
}

static void add_segment_to_stats(struct run_stats *run_stats, const struct point *a, const struct point *b)
{
    int64_t from = max_i64(a->time, run_stats->from), to = min_i64(b->time, run_stats->to);
    if (to <= from)
        return;
    if (isnan(run_stats->joules_before))
        run_stats->joules_before =
            a->joules + (b->joules - a->joules) * (double)(from - a->time) / (double)(b->time - a->time);
    if (b->joules > a->joules)
        update_times_add(&run_stats->updates, b->time - a->time);
    run_stats->gap += b->flags & PM_MPI_FLAG_GAP ? to - from : 0;
    run_stats->integrated += b->flags & PM_MPI_FLAG_INTEGRATED ? to - from : 0;
    if (!isnan(b->reported)) {
        run_stats->value_seconds += (double)b->reported * to_seconds(to - from);
        run_stats->value_time += to_seconds(to - from);
    }
    /* A suspension is recorded once for the node, and not for each sensor. */
    const uint32_t flags = b->flags & ~(uint32_t)PM_MPI_FLAG_SUSPENDED;
    if (flags & PM_MPI_FLAG_CAP_CHANGED)
        flagged_periods_add(&run_stats->flagged_periods, to, to, flags, b->reported);
    else if (flags)
        flagged_periods_add(&run_stats->flagged_periods, from, to, flags, NAN);
}

/* Appends a point to the curves, with any faults that were met since the last point. */
static void publish(struct tracker *tracker, int64_t time, double added_j, uint32_t flags)
{
    struct point last = *curve_last(&tracker->curve);
    bool has_value = tracker->watts_time > last.time - SENSOR_TIMEOUT && !(flags & PM_MPI_FLAG_GAP);
    flags |= tracker->lasting_flags | (last.time < tracker->suspended_until ? PM_MPI_FLAG_SUSPENDED : 0);
    flags |= self_check_trust(&tracker->check) != TRUST_ALL ? PM_MPI_FLAG_IMPLAUSIBLE : 0;
    curve_append(&tracker->curve, (struct point){.time = time,
                                                 .joules = last.joules + added_j,
                                                 .reported = has_value ? (float)tracker->watts : NAN,
                                                 .flags = flags | tracker->faults,
                                                 .correction = tracker->dating.correction});
    if (tracker->sensor->quantity == QUANTITY_ENERGY) {
        if (tracker->undrained.end == 0)
            curve_append(&tracker->undrained, last);
        curve_append(&tracker->undrained, *curve_last(&tracker->curve));
    }
    add_segment_to_stats(&tracker->run_stats, &last, curve_last(&tracker->curve));
    if (flags & PM_MPI_FLAG_GAP)
        tracker->last_gap_end = curve_last(&tracker->curve)->time;
    tracker->unreported_faults |= flags;
    tracker->faults = 0;
    tracker->unpublished_j = 0;
    tracker->alive |= added_j > 0;
}

static void take_power(struct tracker *tracker, double watts, int64_t time)
{
    if (isnan(watts))
        return;
    const struct sensor *sensor = tracker->sensor;
    const bool is_possible = watts >= 0 && watts <= most_watts(sensor);
    if (is_possible)
        self_check_add_power(&tracker->check, time, watts);
    if (sensor->gives_power && !self_check_believes_power(&tracker->check))
        return;
    if (!is_possible || (sensor->limit_w > 0 && watts > MOST_SPIKE_OF_LIMIT * sensor->limit_w)) {
        tracker->faults |= PM_MPI_FLAG_BAD_VALUE;
        return;
    }
    int64_t published = curve_last(&tracker->curve)->time, from = max_i64(tracker->watts_time, published);
    bool continuous = tracker->watts_time != 0 && time - tracker->watts_time <= LONGEST_POWER_GAP;
    if (continuous && time > from) {
        tracker->unpublished_j += (tracker->watts + watts) / 2 * to_seconds(time - from);
    } else if (!continuous && tracker->sensor->joules_per_count == 0 && time > published) {
        publish(tracker, time, 0, PM_MPI_FLAG_GAP);
    } else if (!continuous) {
        tracker->unpublished_j = 0;
    }
    tracker->watts = watts;
    tracker->watts_time = time;
    tracker->power_since = continuous ? tracker->power_since : time;
    /* A single value proves nothing, because a dead controller keeps showing its last. */
    tracker->alive |= continuous && watts > 0;
}

/* Whether integrated power covers the time from the last point to the last power reading. */
static bool power_can_stand_in(const struct tracker *tracker)
{
    int64_t published = curve_last(&tracker->curve)->time;
    return tracker->watts_time > published && tracker->power_since <= published + 2 * tracker->sensor->tick &&
           tracker->last_read - tracker->watts_time < SENSOR_TIMEOUT / 2;
}

static void publish_power(struct tracker *tracker, uint32_t flags)
{
    tracker->bridged_j += tracker->unpublished_j;
    publish(tracker, tracker->watts_time, tracker->unpublished_j, flags);
}

/* The energy from one count to a later one, or NaN if the counter can't have got there by counting. */
static double joules_between(const struct sensor *sensor, struct timed_count from, struct timed_count to)
{
    uint64_t counts = to.count - from.count;
    if (to.count < from.count && from.count > sensor->wraps_at)
        return NAN;
    if (to.count < from.count)
        counts += sensor->wraps_at;
    double joules = (double)counts * sensor->joules_per_count;
    return joules <= most_watts(sensor) * to_seconds(max_i64(to.time - from.time, SHORTEST_CHECKED)) ? joules : NAN;
}

/* After a long silence, a counter may have wrapped any number of times. */
static bool wraps_may_be_lost(const struct tracker *tracker, int64_t now)
{
    double range_j = (double)tracker->sensor->wraps_at * tracker->sensor->joules_per_count;
    int64_t unseen = now - tracker->last_count_read;
    return range_j > 0 && unseen > SENSOR_TIMEOUT && to_seconds(unseen) * MOST_WRAPPING_COUNTER_W > range_j;
}

static void accept_count(struct tracker *tracker, struct timed_count sample)
{
    tracker->accepted = sample;
    tracker->suspect.time = 0;
    tracker->bridged_j = 0;
}

static int64_t date_of(struct tracker *tracker, const struct reading *reading)
{
    return dating_date(&tracker->dating, tracker->sensor->tick, reading->stamp, tracker->last_count_read,
                       reading->time);
}

/* Adds what a counter that was too low has missed in the run. Its rows are gone, so the energy comes as a gap's does.
 */
static void publish_shortfall(struct tracker *tracker)
{
    const int64_t time = curve_last(&tracker->curve)->time + 1;
    if (time <= tracker->run_stats.from || time > tracker->run_stats.to || tracker->check.shortfall_j <= 0)
        return;
    tracker->run_stats.late_j = tracker->check.shortfall_j;
    publish(tracker, time, tracker->run_stats.late_j, PM_MPI_FLAG_GAP);
}

static void publish_count(struct tracker *tracker, const struct reading *reading, double joules)
{
    /* A counter that comes back may or may not make up for the time that power stood in for it. */
    int64_t date = date_of(tracker, reading);
    double since_date_j =
        power_can_stand_in(tracker) ? tracker->watts * to_seconds(max_i64(0, reading->time - date)) : 0;
    if (tracker->bridged_j > 0)
        joules = fmax(joules - tracker->bridged_j, fmax(0, tracker->unpublished_j - since_date_j));
    /* What a counter counted during a gap is real, but when it was used is unknown. */
    const struct point *last = curve_last(&tracker->curve);
    const bool follows_gap = last->flags & PM_MPI_FLAG_GAP && tracker->accepted.time < last->time;
    if (!follows_gap && tracker->bridged_j == 0 && date > last->time)
        self_check_add_count(&tracker->check, date - last->time, joules,
                             power_can_stand_in(tracker) ? tracker->unpublished_j - since_date_j : NAN);
    publish(tracker, date, joules, follows_gap ? PM_MPI_FLAG_GAP : 0);
    if (tracker->check.comparisons[COUNTER_BELOW_POWER].has_failed)
        publish_shortfall(tracker);
    tracker->unpublished_j = since_date_j;
    tracker->run_stats.wraps += reading->count < tracker->accepted.count && reading->time > tracker->run_stats.from;
    accept_count(tracker,
                 (struct timed_count){reading->count, max_i64(reading->time, curve_last(&tracker->curve)->time)});
}

/* The counter continues from an unrelated value. Integrated power covers the time up to it, or else a gap does. */
static void restart_from_count(struct tracker *tracker, const struct reading *reading, uint32_t flags)
{
    int64_t date = date_of(tracker, reading);
    if (power_can_stand_in(tracker))
        publish(tracker, date,
                fmax(0, tracker->unpublished_j - tracker->watts * to_seconds(tracker->watts_time - date)),
                flags | PM_MPI_FLAG_INTEGRATED);
    else
        publish(tracker, date, 0, flags | PM_MPI_FLAG_GAP);
    accept_count(tracker,
                 (struct timed_count){reading->count, max_i64(reading->time, curve_last(&tracker->curve)->time)});
}

/* A count that can't follow the accepted count is a bad value, until another count rises from it and so proves a
 * jump. */
static void note_suspect_count(struct tracker *tracker, const struct reading *reading)
{
    struct timed_count sample = {reading->count, reading->time};
    if (tracker->suspect.time != 0 && joules_between(tracker->sensor, tracker->suspect, sample) > 0) {
        tracker->faults &= ~(uint32_t)PM_MPI_FLAG_BAD_VALUE;
        restart_from_count(tracker, reading, PM_MPI_FLAG_JUMP);
        return;
    }
    if (tracker->suspect.time == 0 || tracker->suspect.count != sample.count)
        tracker->suspect = sample;
    tracker->faults |= PM_MPI_FLAG_BAD_VALUE;
}

static bool is_progress(const struct tracker *tracker, const struct reading *reading, double joules)
{
    double expected_j = tracker->bridged_j + tracker->unpublished_j;
    if (joules + tracker->sensor->joules_per_count < LEAST_SHARE_OF_POWER * expected_j)
        return false;
    /* A coarse counter at low power may stand still for a tick. A fresh stamp and power reading vouch for it. */
    return joules > 0 || (reading->stamp != tracker->dating.stamp && reading->stamp != 0 && !isnan(reading->value));
}

static void take_count(struct tracker *tracker, const struct reading *reading)
{
    struct timed_count sample = {reading->count, reading->time};
    double joules = joules_between(tracker->sensor, tracker->accepted, sample);
    /* A counter that seems to wrap, but is close to the suspect count, has been reset, however long ago that was. */
    bool follows_suspect = tracker->suspect.time != 0 && sample.count >= tracker->suspect.count &&
                           joules_between(tracker->sensor, tracker->suspect, sample) < joules / 2;
    if (tracker->accepted.time == 0 && tracker->first_read == reading->time)
        accept_count(tracker, sample);
    else if (tracker->accepted.time == 0 || wraps_may_be_lost(tracker, reading->time))
        restart_from_count(tracker, reading, 0);
    else if (isnan(joules) || follows_suspect)
        note_suspect_count(tracker, reading);
    else if (is_progress(tracker, reading, joules))
        publish_count(tracker, reading, joules);
    else
        tracker->suspect.time = 0;
    tracker->last_count_read = reading->time;
}

/* The counter has given nothing since the last point: integrate power if there is any, or else record a gap. */
static void do_without_count(struct tracker *tracker, bool overdue)
{
    const struct sensor *sensor = tracker->sensor;
    bool counter_answers = tracker->last_count_read == tracker->last_read && tracker->suspect.time == 0;
    uint32_t stuck = counter_answers ? PM_MPI_FLAG_STUCK : 0;
    if (power_can_stand_in(tracker)) {
        bool drawing = tracker->unpublished_j > 0 || !counter_answers;
        publish_power(tracker, overdue && drawing && sensor->joules_per_count > 0 ? stuck | PM_MPI_FLAG_INTEGRATED : 0);
    } else if (counter_answers && sensor->domain == DOMAIN_DETAIL) {
        publish(tracker, tracker->last_read, 0, 0); /* integrated graphics, say, may well draw nothing */
    } else {
        publish(tracker, tracker->last_read, 0, stuck | PM_MPI_FLAG_GAP);
    }
}

static void add_energy_reading(struct tracker *tracker, const struct reading *reading)
{
    const struct sensor *sensor = tracker->sensor;
    take_power(tracker, reading->value, reading->time);
    if (reading->has_count && self_check_believes_counter(&tracker->check))
        take_count(tracker, reading);
    if (!self_check_believes_counter(&tracker->check) && power_can_stand_in(tracker))
        publish_power(tracker, sensor->joules_per_count > 0 ? PM_MPI_FLAG_INTEGRATED : 0);

    int64_t timeout = max_i64(tracker->faults & READ_FAULTS ? SENSOR_TIMEOUT / 2 : SENSOR_TIMEOUT, 4 * sensor->tick);
    int64_t last_progress = self_check_believes_counter(&tracker->check) ? tracker->accepted.time : tracker->watts_time;
    /* Between two power readings that stand in for the counter there is nothing to record. */
    bool awaits_power = tracker->watts_time != 0 && tracker->watts_time <= curve_last(&tracker->curve)->time &&
                        reading->time - tracker->watts_time < timeout;
    if (reading->time - max_i64(last_progress, tracker->first_read) > timeout && !awaits_power)
        do_without_count(tracker, true);
}

static void add_gauge_reading(struct tracker *tracker, const struct reading *reading)
{
    const double most[] = {[QUANTITY_TEMPERATURE] = 200,
                           [QUANTITY_POWER_CAP] = MOST_NODE_WATTS,
                           [QUANTITY_BUSY] = 100,
                           [QUANTITY_CLOCK] = 10000};
    enum quantity quantity = tracker->sensor->quantity;
    bool valid = reading->value >= 0 && reading->value <= most[quantity];
    if (!valid && !reading->faults)
        return;
    bool changed = valid && !isnan(tracker->watts) && reading->value != tracker->watts;
    if (valid) {
        tracker->watts = reading->value;
        tracker->watts_time = reading->time;
        tracker->alive = true;
    }
    tracker->faults = 0; /* a gauge that fails is NaN, and no energy depends on it */
    publish(tracker, reading->time, 0, changed && quantity == QUANTITY_POWER_CAP ? PM_MPI_FLAG_CAP_CHANGED : 0);
}

bool tracker_has_first_update(const struct tracker *tracker)
{
    return tracker->counting && !tracker->first_rise.was_seen_late;
}

/* The first value is of unknown age, so the curve starts again at the first change, unless the run has begun. An error
 * in that change's date would stay in the run's total. If it was seen late, the second change takes its place. */
static void restart_at_first_change(struct tracker *tracker, const struct reading *reading)
{
    if (tracker_has_first_update(tracker) || tracker->curve.end != 1 || tracker->accepted.time == 0 ||
        !reading->has_count || tracker->run_stats.from != INT64_MAX)
        return;
    const struct timed_count sample = {reading->count, reading->time};
    const double joules = joules_between(tracker->sensor, tracker->accepted, sample);
    if (!(joules > 0))
        return;
    const int64_t tick = tracker->sensor->tick, unread = reading->time - tracker->last_count_read;
    struct first_rise *rise = &tracker->first_rise;
    rise->joules = joules;
    rise->length =
        rise->stamp != 0 && reading->stamp > rise->stamp ? reading->stamp - rise->stamp : max_i64(tick, unread);
    rise->was_seen_late = !tracker->counting && tick >= SLOW_TICK && unread > WIDEST_FIRST_READS;
    tracker->dating = (struct dating){0};
    tracker->curve.unbroken_since = tracker->curve.points[0].time = date_of(tracker, reading);
    tracker->alive = tracker->counting = true;
    tracker->unpublished_j = 0;
    accept_count(tracker, sample);
}

void tracker_add_reading(struct tracker *tracker, const struct reading *reading)
{
    if (tracker->curve.end == 0) {
        curve_append(&tracker->curve, (struct point){.time = reading->time, .reported = NAN});
        tracker->first_read = reading->time;
    }
    tracker->last_read = reading->time;
    tracker->faults |= reading->faults;
    if (tracker->sensor->quantity != QUANTITY_ENERGY) {
        add_gauge_reading(tracker, reading);
        return;
    }
    tracker->unreported_faults |= reading->faults;
    restart_at_first_change(tracker, reading);
    if (!tracker_has_first_update(tracker))
        tracker->first_rise.stamp = reading->stamp;
    add_energy_reading(tracker, reading);
}

void tracker_extend_with_gap(struct tracker *tracker, int64_t time, uint32_t flags)
{
    if (tracker->curve.end == 0)
        curve_append(&tracker->curve,
                     (struct point){.time = min_i64(time, tracker->run_stats.from) - 1, .reported = NAN});
    if (!tracker_covers(tracker, time))
        publish(tracker, time, 0, flags | PM_MPI_FLAG_GAP);
}

void tracker_note_suspension(struct tracker *tracker, int64_t from, int64_t until)
{
    if (tracker->sensor->quantity != QUANTITY_ENERGY)
        return;
    tracker->suspended_until = until;
    curve_flag_after(&tracker->curve, from, PM_MPI_FLAG_SUSPENDED);
    curve_flag_after(&tracker->undrained, from, PM_MPI_FLAG_SUSPENDED);
}

void tracker_begin(struct tracker *tracker, int64_t time)
{
    /* If the counter proves frozen, the power that stands in for it must not include the time before the run. */
    if (!tracker->counting && tracker->curve.end > 0 && tracker->unpublished_j > 0 && power_can_stand_in(tracker))
        publish_power(tracker, 0);
    const struct point *last = curve_last(&tracker->curve);
    self_check_begin(&tracker->check);
    tracker->unreported_faults = 0;
    tracker->run_stats.from = time;
    tracker->run_stats.first_count = tracker->accepted.count;
    if (last && last->time >= time)
        tracker->run_stats.joules_before = curve_joules_at(&tracker->curve, time);
    tracker->curve.last_mark = time;
}

void tracker_end(struct tracker *tracker, int64_t time)
{
    tracker->run_stats.to = time;
}

void tracker_settle(struct tracker *tracker, int64_t end)
{
    if (tracker->sensor->quantity != QUANTITY_ENERGY || tracker_covers(tracker, end))
        return;
    if (tracker->last_read >= end)
        do_without_count(tracker, tracker->last_read - tracker->accepted.time > 3 * tracker->sensor->tick);
    tracker_extend_with_gap(tracker, end, tracker->last_read < end ? PM_MPI_FLAG_HUNG : 0);
}

double tracker_first_watts(const struct tracker *tracker, int64_t *length)
{
    *length = tracker->sensor->tick;
    if (!tracker->counting)
        return NAN;
    const struct point *first = &tracker->curve.points[tracker->curve.first], *last = curve_last(&tracker->curve);
    const bool has_slope = last->time - first->time >= SHORTEST_SLOPE;
    *length = has_slope ? last->time - first->time : tracker->first_rise.length;
    return (has_slope ? last->joules - first->joules : tracker->first_rise.joules) / to_seconds(*length);
}

bool tracker_covers(const struct tracker *tracker, int64_t time)
{
    const struct point *last = curve_last(&tracker->curve);
    return last && last->time >= time;
}

double tracker_joules_at(const struct tracker *tracker, int64_t time)
{
    if (!tracker->alive)
        return NAN;
    double before = tracker->run_stats.joules_before;
    return isnan(before) ? 0 : fmax(0, curve_joules_at(&tracker->curve, time) - before);
}

/* What a node draws when it does nothing. */
#include "agent/meter/meter_private.h"

/* Clocks fall and slow meters catch up in the first part of the wait, which is left out. */
#define LONGEST_SETTLING SECOND

/* NaN if the sensor has not reached the end yet; 0 if it measured nothing, or not all the time. */
static double mean_watts(struct meter *meter, size_t sensor, int64_t from, int64_t until)
{
    struct feed *feed;
    struct tracker *tracker = meter_lock_tracker(meter, sensor, &feed);
    const struct curve *curve = &tracker->curve;
    double watts = tracker->alive && tracker->sensor->quantity == QUANTITY_ENERGY ? NAN : 0;
    if (isnan(watts) && tracker_covers(tracker, until))
        watts = (curve_joules_at(curve, until) - curve_joules_at(curve, from)) / to_seconds(until - from);
    for (size_t i = curve->first; i < curve->end; i++)
        if (curve->points[i].time > from && curve->points[i].flags & PM_MPI_FLAG_GAP)
            watts = 0;
    sampler_unlock(feed->sampler);
    return watts;
}

void meter_measure_idle(struct meter *meter, int64_t duration)
{
    const int64_t start = clock_now(), from = start + min_i64(duration / 4, LONGEST_SETTLING), until = start + duration;
    meter_hurry(meter, false);
    meter_note_mark(meter, from, false);
    clock_sleep_until(until);
    meter_hurry(meter, true);
    for (size_t i = 0; i < meter->entry_count; i++)
        while (isnan(meter->idle_w[i] = mean_watts(meter, i, from, until)) && clock_now() < until + LAST_UPDATE_LIMIT)
            clock_nap(MILLISECOND);
}

void meter_assume_idle(struct meter *meter, double watts)
{
    meter->assumed_idle_w = watts;
}

double meter_idle_watts(struct meter *meter, size_t sensor, double joules, int64_t time)
{
    if (meter->assumed_idle_w == 0)
        return meter->idle_w[sensor] > 0 ? meter->idle_w[sensor] : NAN;
    double total_j = NAN;
    for (size_t i = 0; i < meter->entry_count; i++) {
        if (meter->entries[i].components & 1U << COMPONENT_TOTAL) {
            struct feed *feed;
            total_j = add_measured(total_j, tracker_joules_at(meter_lock_tracker(meter, i, &feed), time));
            sampler_unlock(feed->sampler);
        }
    }
    return meter->assumed_idle_w * joules / total_j;
}

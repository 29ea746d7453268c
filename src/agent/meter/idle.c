/* A node's idle power: measured before the run, or given by the user. */
#include "agent/meter/node_meters_private.h"

/* The start of the wait is left out, while clock speeds fall and slow meters catch up. */
#define LONGEST_SETTLING SECOND

/* NaN if the sensor's curve has not reached `until` yet. 0 if the sensor measured nothing, or had a gap. */
static double mean_watts(struct node_meters *meters, size_t sensor, int64_t from, int64_t until)
{
    struct active_source *source;
    struct tracker *tracker = node_meters_lock_tracker(meters, sensor, &source);
    const struct curve *curve = &tracker->curve;
    double watts = tracker->alive && tracker->sensor->quantity == QUANTITY_ENERGY ? NAN : 0;
    if (isnan(watts) && tracker_covers(tracker, until))
        watts = (curve_joules_at(curve, until) - curve_joules_at(curve, from)) / to_seconds(until - from);
    for (size_t i = curve->first; i < curve->end; i++)
        if (curve->points[i].time > from && curve->points[i].flags & PM_MPI_FLAG_GAP)
            watts = 0;
    sampler_unlock(source->sampler);
    return watts;
}

void node_meters_measure_idle(struct node_meters *meters, int64_t duration)
{
    const int64_t start = clock_now(), from = start + min_i64(duration / 4, LONGEST_SETTLING), until = start + duration;
    node_meters_hurry(meters, false);
    node_meters_note_mark(meters, from, false);
    clock_sleep_until(until);
    node_meters_hurry(meters, true);
    for (size_t i = 0; i < meters->entry_count; i++)
        while (isnan(meters->idle_w[i] = mean_watts(meters, i, from, until)) && clock_now() < until + LAST_UPDATE_LIMIT)
            clock_nap(MILLISECOND);
}

void node_meters_assume_idle(struct node_meters *meters, double watts)
{
    meters->assumed_idle_w = watts;
}

double node_meters_idle_watts(struct node_meters *meters, size_t sensor, double joules, int64_t time)
{
    if (meters->assumed_idle_w == 0)
        return meters->idle_w[sensor] > 0 ? meters->idle_w[sensor] : NAN;
    double total_j = NAN;
    for (size_t i = 0; i < meters->entry_count; i++) {
        if (meters->entries[i].components & 1U << COMPONENT_TOTAL) {
            struct active_source *source;
            total_j = add_measured(total_j, tracker_joules_at(node_meters_lock_tracker(meters, i, &source), time));
            sampler_unlock(source->sampler);
        }
    }
    return meters->assumed_idle_w * joules / total_j;
}

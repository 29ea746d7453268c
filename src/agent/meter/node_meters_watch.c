/* Flags the curves where the job was suspended. The thread that reads the curves also checks the job, so that it
 * never takes a point which has yet to get its flag. */
#include "agent/meter/node_meters_private.h"

#define SHORTEST_CHECK_PERIOD (50 * MILLISECOND)

/* A delayed meter shows the end of a suspension up to this long afterwards. */
#define LONGEST_METER_DELAY (250 * MILLISECOND)

/* A meter's delay may be about a tick, so each curve is read a tick after `time`, as far as it is known. */
static double total_joules(struct node_meters *meters, int64_t time)
{
    double joules = NAN;
    for (size_t i = 0; i < meters->entry_count; i++) {
        if (!(meters->entries[i].components & 1U << COMPONENT_TOTAL))
            continue;
        struct active_source *source;
        const struct tracker *tracker = node_meters_lock_tracker(meters, i, &source);
        if (tracker->alive)
            joules = add_measured(joules, curve_joules_at(&tracker->curve, time + tracker->sensor->tick));
        sampler_unlock(source->sampler);
    }
    return joules;
}

static bool has_caught_up(const struct tracker *tracker)
{
    const int64_t resumed = tracker->suspended_until - LONGEST_METER_DELAY;
    return !tracker->alive || tracker_covers(tracker, resumed + tracker->sensor->tick);
}

static void flag_curves(struct node_meters *meters, int64_t until)
{
    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++)
            tracker_note_suspension(&source->data->trackers[i], meters->suspensions.last.time, until);
        sampler_unlock(source->sampler);
    }
}

/* A read that was frozen with the job has not hung. */
static void restart_read_times(struct node_meters *meters, int64_t now)
{
    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        if (source->data->reading_since != 0)
            source->data->reading_since = now;
        sampler_unlock(source->sampler);
    }
}

/* Slurm stops a job and then freezes it, so one check can find both. */
static void follow_suspension(struct node_meters *meters, const struct job_snapshot *snapshot)
{
    const bool was_frozen = snapshot->time - meters->suspensions.last.time > SENSOR_TIMEOUT;
    flag_curves(meters, snapshot->time + LONGEST_METER_DELAY);
    if (was_frozen)
        restart_read_times(meters, snapshot->time);
    /* Until the samplers have read again, the curves lack the end of the suspension, or after a freeze all of it. */
    if (was_frozen || !snapshot->is_stopped)
        node_meters_await(meters, has_caught_up, snapshot->time + LAST_UPDATE_LIMIT);
    if (snapshot->is_stopped)
        flag_curves(meters, INT64_MAX);
}

void node_meters_check_job(struct node_meters *meters, bool is_last_check)
{
    if (!meters->job_pid || (!is_last_check && clock_now() - meters->suspensions.last.time < SHORTEST_CHECK_PERIOD))
        return;
    const struct job_snapshot snapshot = job_snapshot_take(&meters->suspensions.files, *meters->job_pid);
    const bool was_suspended = suspensions_detect(&meters->suspensions, &snapshot);
    if (was_suspended)
        follow_suspension(meters, &snapshot);
    suspensions_note(&meters->suspensions, &snapshot, was_suspended, total_joules(meters, snapshot.time));
    if (is_last_check)
        meters->job_pid = NULL;
}

void node_meters_watch_job(struct node_meters *meters, const _Atomic pid_t *pid)
{
    meters->job_pid = pid;
    node_meters_check_job(meters, false);
}

const struct flagged_periods *node_meters_suspensions(const struct node_meters *meters)
{
    return &meters->suspensions.flagged_periods;
}

bool node_meters_was_suspended(const struct node_meters *meters, int64_t from, int64_t until)
{
    const struct flagged_periods *flagged_periods = node_meters_suspensions(meters);
    for (const struct flagged_period *period = flagged_periods->list;
         period < flagged_periods->list + flagged_periods->count; period++)
        if (period->from < until && period->to > from && period->affected == period->to - period->from)
            return true;
    return false;
}

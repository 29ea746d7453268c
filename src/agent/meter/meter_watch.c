/* Flags the curves where the job was suspended. The thread that reads the curves also does the looking, so that it
 * never takes a point which has yet to get its flag. */
#include "agent/meter/meter_private.h"

#define SHORTEST_LOOK_PERIOD (50 * MILLISECOND)

/* A late meter shows the end of a suspension up to this long after it. */
#define LONGEST_METER_DELAY (250 * MILLISECOND)

/* A meter may be about a tick late. So the energy of a moment is read that much later, as far as it is known. */
static double total_joules(struct meter *meter, int64_t time)
{
    double joules = NAN;
    for (size_t i = 0; i < meter->entry_count; i++) {
        if (!(meter->entries[i].components & 1U << COMPONENT_TOTAL))
            continue;
        struct feed *feed;
        const struct tracker *tracker = meter_lock_tracker(meter, i, &feed);
        if (tracker->alive)
            joules = add_measured(joules, curve_joules_at(&tracker->curve, time + tracker->sensor->tick));
        sampler_unlock(feed->sampler);
    }
    return joules;
}

static bool has_caught_up(const struct tracker *tracker)
{
    const int64_t resumed = tracker->suspended_until - LONGEST_METER_DELAY;
    return !tracker->alive || tracker_covers(tracker, resumed + tracker->sensor->tick);
}

static void flag_curves(struct meter *meter, int64_t until)
{
    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        for (size_t i = 0; i < feed->count; i++)
            tracker_note_suspension(&feed->sampled->trackers[i], meter->suspensions.last.time, until);
        sampler_unlock(feed->sampler);
    }
}

/* A read that was frozen with the job has not hung. */
static void restart_read_times(struct meter *meter, int64_t now)
{
    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        if (feed->sampled->reading_since != 0)
            feed->sampled->reading_since = now;
        sampler_unlock(feed->sampler);
    }
}

/* Slurm stops a job and then freezes it, so a look can find both. */
static void follow_suspension(struct meter *meter, const struct job_signs *signs)
{
    const bool was_frozen = signs->time - meter->suspensions.last.time > TRACKER_PATIENCE;
    flag_curves(meter, signs->time + LONGEST_METER_DELAY);
    if (was_frozen)
        restart_read_times(meter, signs->time);
    /* Until the samplers have read again, the curves lack the end of the suspension, or after a freeze all of it. */
    if (was_frozen || !signs->is_stopped)
        meter_await(meter, has_caught_up, signs->time + LAST_UPDATE_LIMIT);
    if (signs->is_stopped)
        flag_curves(meter, INT64_MAX);
}

void meter_look_at_job(struct meter *meter, bool is_last_look)
{
    if (!meter->job_pid || (!is_last_look && clock_now() - meter->suspensions.last.time < SHORTEST_LOOK_PERIOD))
        return;
    const struct job_signs signs = job_signs_read(*meter->job_pid);
    const bool was_suspended = suspensions_detect(&meter->suspensions, &signs);
    if (was_suspended)
        follow_suspension(meter, &signs);
    suspensions_note(&meter->suspensions, &signs, was_suspended, total_joules(meter, signs.time));
    if (is_last_look)
        meter->job_pid = NULL;
}

void meter_watch_job(struct meter *meter, const _Atomic pid_t *pid)
{
    meter->job_pid = pid;
    meter_look_at_job(meter, false);
}

const struct episodes *meter_suspensions(const struct meter *meter)
{
    return &meter->suspensions.episodes;
}

bool meter_was_suspended(const struct meter *meter, int64_t from, int64_t until)
{
    const struct episodes *episodes = meter_suspensions(meter);
    for (const struct episode *episode = episodes->list; episode < episodes->list + episodes->count; episode++)
        if (episode->from < until && episode->to > from && episode->affected == episode->to - episode->from)
            return true;
    return false;
}

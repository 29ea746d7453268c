/* Flags the curves where the job was suspended. The thread that reads the curves also does the looking, so that it
 * never takes a point which has yet to get its flag. */
#include "agent/meter/meter_private.h"

#define SHORTEST_LOOK_PERIOD (50 * MILLISECOND)

/* A late meter shows the end of a suspension up to this long after it. */
#define LONGEST_METER_DELAY (250 * MILLISECOND)

static double total_joules(struct meter *meter)
{
    double joules = NAN;
    for (size_t i = 0; i < meter->entry_count; i++) {
        if (!(meter->entries[i].figures & 1U << FIGURE_TOTAL))
            continue;
        struct feed *feed;
        const struct tracker *tracker = meter_lock_tracker(meter, i, &feed);
        if (tracker->alive)
            joules = add_measured(joules, curve_last(&tracker->curve)->joules);
        sampler_unlock(feed->sampler);
    }
    return joules;
}

static bool has_caught_up(const struct tracker *tracker)
{
    return !tracker->alive || tracker_covers(tracker, clock_now() - LONGEST_METER_DELAY);
}

static void flag_curves(struct meter *meter, const struct job_signs *signs)
{
    FOR_EACH_FEED (feed, meter) {
        sampler_lock(feed->sampler);
        /* A read that was frozen with the job has not hung. */
        if (feed->sampled->reading_since != 0 && !signs->is_stopped && !meter->suspensions.last.is_stopped)
            feed->sampled->reading_since = signs->time;
        for (size_t i = 0; i < feed->count; i++)
            tracker_note_suspension(&feed->sampled->trackers[i], meter->suspensions.last.time,
                                    signs->is_stopped ? INT64_MAX : signs->time + LONGEST_METER_DELAY);
        sampler_unlock(feed->sampler);
    }
}

void meter_look_at_job(struct meter *meter, bool is_last_look)
{
    if (!meter->job_pid || (!is_last_look && clock_now() - meter->suspensions.last.time < SHORTEST_LOOK_PERIOD))
        return;
    const struct job_signs signs = job_signs_read(*meter->job_pid);
    const bool was_suspended = suspensions_detect(&meter->suspensions, &signs);
    if (was_suspended)
        flag_curves(meter, &signs);
    /* The samplers wake from a freeze when this thread does. Until they have read, the curves seem to have a gap. */
    if (was_suspended && !signs.is_stopped)
        meter_await(meter, has_caught_up, signs.time + LAST_UPDATE_LIMIT);
    suspensions_note(&meter->suspensions, &signs, was_suspended, total_joules(meter));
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

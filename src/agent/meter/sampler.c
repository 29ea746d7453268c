#include "agent/meter/sampler.h"

#include "agent/meter/retry.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define HURRIED_PERIOD (3 * MILLISECOND)
#define LONGEST_PERIOD (250 * MILLISECOND)
#define GAUGE_PERIOD SECOND
#define FREQUENT_GAUGE_PERIOD (50 * MILLISECOND)

/* However costly a meter is to read, the thread rests this many times as long as it works. */
enum { REST_PER_WORK = 35 };

struct sampler {
    struct sampler_data data;
    struct retry retries[MAX_SENSORS];
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_bool discovered;
    bool read_requested, hurrying, stopping, ended, abandoned;
};

/* How often to read a sensor. A slow counter is read at an odd fraction of its tick, so that reads drift through the
 * tick and close in on the moment of an update. A fast counter is read often enough to see every wrap. */
static int64_t period_for(const struct sensor *sensor, int64_t interval)
{
    if (sensor->joules_per_count == 0)
        return clamp_i64(interval, sensor->tick / 4, max_i64(sensor->tick, 10 * MILLISECOND));
    if (sensor->route == ROUTE_MODEL)
        return sensor->tick;
    if (sensor->tick > 2 * MILLISECOND)
        return sensor->tick * (sensor->stamped ? 93 : 37) / 100;
    double range_j = (double)sensor->wraps_at * sensor->joules_per_count;
    return range_j > 0 ? (int64_t)fmin((double)interval, range_j / (2 * MOST_WRAPPING_COUNTER_W) * 1e9) : interval;
}

static int64_t choose_period(const struct sensor_set *set)
{
    int64_t period = LONGEST_PERIOD;
    for (size_t i = 0; i < set->count; i++)
        if (set->sensors[i].quantity == QUANTITY_ENERGY && !set->sensors[i].unreadable)
            period = min_i64(period, period_for(&set->sensors[i], set->options.interval));
    return max_i64(period, MILLISECOND);
}

/* Returns whether any sensor can be read. */
static bool discover(struct sampler_data *data)
{
    struct sensor_set *set = &data->set;
    bool readable = false;
    set->source->discover(set);
    for (size_t i = 0; i < set->count; i++) {
        if (!tracker_create(&data->trackers[i], &set->sensors[i]))
            set->sensors[i].unreadable = true;
        readable |= !set->sensors[i].unreadable;
    }
    return readable;
}

/* Called and returns with the lock held. */
static void read_once(struct sampler *sampler, bool with_gauges)
{
    struct sampler_data *data = &sampler->data;
    struct sensor_set *set = &data->set;
    struct reading readings[MAX_SENSORS];
    const size_t count = set->count;
    const int64_t before = data->reading_since = clock_now();
    bool is_any_due = false;
    for (size_t i = 0; i < count; i++) {
        readings[i] = (struct reading){.value = NAN};
        set->is_skipped[i] = before < sampler->retries[i].next_read;
        is_any_due |= sensor_is_due(set, i, with_gauges);
    }
    sampler_unlock(sampler);

    if (is_any_due)
        set->source->read(set, with_gauges, readings);

    int64_t after = clock_now();
    sampler_lock(sampler);
    const bool has_hung = after - data->reading_since > SENSOR_TIMEOUT;
    data->reading_since = 0;
    data->read_time += after - before;
    data->reads++;
    for (size_t i = 0; i < count && !sampler->stopping; i++) {
        if (set->sensors[i].unreadable)
            continue;
        if (has_hung && set->sensors[i].quantity == QUANTITY_ENERGY)
            readings[i].faults |= PM_MPI_FLAG_HUNG;
        if (set->is_skipped[i])
            readings[i].faults |= sampler->retries[i].faults;
        else if (sensor_is_due(set, i, with_gauges))
            retry_note(&sampler->retries[i], &readings[i], after);
        if (readings[i].time == 0)
            readings[i].time = after;
        tracker_add_reading(&data->trackers[i], &readings[i]);
    }
}

/* Waits until the next read is `due`, or only until `soonest` if a read is requested. Hurrying ignores `soonest`. */
static void rest(struct sampler *sampler, int64_t due, int64_t soonest)
{
    int64_t deadline;
    do {
        const int64_t earliest = sampler->hurrying ? 0 : soonest;
        deadline = sampler->read_requested ? earliest : max_i64(due, earliest);
    } while (!sampler->stopping && thread_wait_until(&sampler->wake, &sampler->lock, deadline));
}

static void read_until_stopped(struct sampler *sampler)
{
    const struct sensor_set *set = &sampler->data.set;
    int64_t period = choose_period(set), gauges_due = 0, work = 0, cpu_time = clock_thread_cpu_time();
    sampler_lock(sampler);
    while (!sampler->stopping) {
        int64_t start = clock_now();
        bool with_gauges = start >= gauges_due || (sampler->read_requested && sampler->hurrying);
        if (with_gauges)
            gauges_due = start + (set->options.frequent_gauges ? FREQUENT_GAUGE_PERIOD : GAUGE_PERIOD);
        sampler->read_requested = false;
        read_once(sampler, with_gauges);

        int64_t cpu_time_before = cpu_time;
        cpu_time = clock_thread_cpu_time() + set->cpu_time_elsewhere;
        work += (cpu_time - cpu_time_before - work) / 8;
        rest(sampler, start + (sampler->hurrying ? min_i64(period, HURRIED_PERIOD) : period),
             start + min_i64(work * REST_PER_WORK, 2 * LONGEST_PERIOD));
    }
    sampler_unlock(sampler);
}

static void destroy(struct sampler *sampler)
{
    for (size_t i = 0; i < MAX_SENSORS && sampler->data.trackers[i].sensor; i++)
        tracker_destroy(&sampler->data.trackers[i]);
    pthread_cond_destroy(&sampler->wake);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

static void *run_thread(void *argument)
{
    struct sampler *sampler = argument;

    bool readable = discover(&sampler->data);
    sampler->discovered = true;
    if (readable)
        read_until_stopped(sampler);
    sensor_set_close(&sampler->data.set);

    sampler_lock(sampler);
    sampler->ended = true;
    bool abandoned = sampler->abandoned;
    thread_wake(&sampler->wake);
    sampler_unlock(sampler);
    if (abandoned)
        destroy(sampler);
    return NULL;
}

struct sampler *sampler_start(const struct source *source, const struct source_options *options, const char *root)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        sampler->data.set.source = source;
        sampler->data.set.options = *options;
        text_copy(sampler->data.set.root, sizeof sampler->data.set.root, root);
        sampler->hurrying = true;
        thread_init_waiting(&sampler->lock, &sampler->wake);
        if (thread_start(&sampler->thread, source_kinds[source->id].name, run_thread, sampler))
            return sampler;
        destroy(sampler);
    }
    return NULL;
}

struct sampler_data *sampler_discovered(struct sampler *sampler)
{
    return sampler->discovered ? &sampler->data : NULL;
}

void sampler_lock(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
}

void sampler_unlock(struct sampler *sampler)
{
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_request_read(struct sampler *sampler)
{
    sampler_lock(sampler);
    sampler->read_requested = true;
    sampler_unlock(sampler);
    thread_wake(&sampler->wake);
}

void sampler_hurry(struct sampler *sampler, bool hurry)
{
    sampler_lock(sampler);
    sampler->hurrying = hurry;
    sampler_unlock(sampler);
    sampler_request_read(sampler);
}

void sampler_stop(struct sampler *sampler, int64_t deadline)
{
    pthread_t thread = sampler->thread;
    sampler_lock(sampler);
    sampler->stopping = true;
    thread_wake(&sampler->wake);
    while (!sampler->ended && thread_wait_until(&sampler->wake, &sampler->lock, deadline))
        continue;
    bool abandoned = sampler->abandoned = !sampler->ended;
    sampler_unlock(sampler);
    if (abandoned) {
        pthread_detach(thread);
    } else {
        thread_join(thread);
        destroy(sampler);
    }
}

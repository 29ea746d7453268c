#include "cli/sensors/live_sensors.h"

#include "agent/meter/sensor_row.h"
#include "agent/readers/reader_pool.h"
#include "cli/sensors/capture.h"
#include "cli/shared/command.h"
#include "common/helpers/readers.h"
#include "common/settings/settings.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* A good counter and its power readings may differ by this much: they come in whole joules and watts, and the power is
 * averaged or sampled. */
#define AGREEMENT_SHARE 0.1
#define AGREEMENT_WATTS 2.0

void live_sensors_open(struct live_sensors *live, const struct source_options *options)
{
    /* The readers end with this process. */
    static struct readers readers;
    static struct reader_pool pool;
    struct reader_address address;
    pool.observe = capture_observe;
    const int listener = readers_listen(&address);
    readers_start(&readers, &address, options, 0);
    *live = (struct live_sensors){
        .meters = reader_pool_open_meter(&pool, listener ? listener : -1, options, settings_sysfs_root())};
    if (!live->meters)
        exit(failure("out of memory"));
    live->count = node_meters_sensor_count(live->meters);
    live->sensors = allocate(live->count, sizeof *live->sensors);
    live->begin = live->time = clock_now();
    node_meters_begin(live->meters, live->begin);
}

void live_sensors_close(struct live_sensors *live)
{
    node_meters_close(live->meters);
    free(live->sensors);
}

static void check_sensor(struct live_sensor *sensor, const struct sensor_summary *summary, double seconds)
{
    sensor->has_counter = summary->sensor->joules_per_count > 0;
    sensor->moves = summary->updates.count > 0 && !(sensor->row.flags & PM_MPI_FLAG_STUCK);
    sensor->real_tick_s = sensor->moves && sensor->has_counter ? update_times_usual_s(&summary->updates) : NAN;
    double difference_w = fabs(summary->joules / seconds - summary->mean_reported);
    /* After a failed check, the energy may have come from the power readings themselves. */
    const bool has_failed = summary->trust != TRUST_ALL && summary->sensor->gives_power;
    if (!sensor->has_counter || (isnan(difference_w) && !has_failed))
        sensor->agreement = AGREEMENT_UNKNOWN;
    else if (!has_failed && sensor->moves &&
             difference_w <= fmax(AGREEMENT_WATTS, AGREEMENT_SHARE * summary->mean_reported))
        sensor->agreement = AGREEMENT_GOOD;
    else
        sensor->agreement = AGREEMENT_BAD;
}

void live_sensors_update(struct live_sensors *live, int64_t time)
{
    struct span span;
    node_meters_span(live->meters, time, &span);
    live->power_w = NAN;
    for (size_t i = 0; i < live->count; i++) {
        struct live_sensor *sensor = &live->sensors[i];
        struct sensor_summary summary;
        node_meters_summarise(live->meters, i, time, &summary);
        double used_j = summary.joules - add_measured(sensor->row.energy_j, 0);
        bool lost = used_j == 0 && summary.gap_s > sensor->row.gap_s;
        sensor->power_w = lost ? NAN : used_j / to_seconds(time - live->time);
        sensor_row_fill(&sensor->row, &summary, 0);
        sensor->note = summary.sensor->note;
        sensor->reported = summary.last_reported;
        sensor->read_cost_s = summary.read_cost_s;
        check_sensor(sensor, &summary, to_seconds(time - live->begin));
        if (sensor->row.counted)
            live->power_w = add_measured(live->power_w, sensor->power_w);
    }
    live->time = time;
}

static void *spin(void *deadline)
{
    /* The load must not keep the sampler threads from their reads. */
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    volatile double work = 1;
    while (clock_now() < *(const int64_t *)deadline)
        for (int i = 0; i < 10000; i++)
            work = work * 0.999 + 1;
    return NULL;
}

void keep_cpus_busy(int64_t duration)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1, started = 0;
    int64_t deadline = clock_now() + duration;
    pthread_t *threads = allocate((size_t)count, sizeof *threads);
    while (started < count && pthread_create(&threads[started], NULL, spin, &deadline) == 0)
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

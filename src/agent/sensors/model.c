/* An estimate for nodes with no meter: power runs from idle to peak with the share of CPU time that is busy. */
#include "agent/sensors/source.h"

#include "agent/sensors/cpu.h"
#include "common/base/text.h"

#include <stdlib.h>

/* A two-socket server of 128 cores comes to 212 W idle and 552 W busy. */
#define BASE_IDLE_W 20.0
#define BASE_PEAK_W 40.0
#define CORE_IDLE_W 1.5
#define CORE_PEAK_W 4.0

struct cpu_time {
    uint64_t busy, all;
};

struct model {
    double idle_w, peak_w, joules, busy_share;
    struct cpu_time cpu_time;
    int64_t time;
};

static bool read_cpu_time(struct cpu_time *time)
{
    enum { IDLE = 3, IO_WAIT = 4, STOLEN = 7, FIELDS = 8 };
    char line[256];
    if (sysfs_text(line, sizeof line, "/proc/stat") != 0 || !text_after(line, "cpu "))
        return false;
    *time = (struct cpu_time){0};
    char *field = line + sizeof "cpu";
    for (int i = 0; i < FIELDS; i++) {
        uint64_t ticks = strtoull(field, &field, 10);
        time->all += ticks;
        time->busy += i == IDLE || i == IO_WAIT || i == STOLEN ? 0 : ticks;
    }
    return true;
}

static void model_discover(struct sensor_set *set)
{
    struct model *model = set->state = calloc(1, sizeof *model);
    if (!model || !read_cpu_time(&model->cpu_time)) {
        sensor_set_absent(set, "/proc/stat gives no CPU times");
        return;
    }
    int cores = cpu_core_count(set->root);
    bool given = set->options.model_peak_w > 0;
    model->idle_w = given ? set->options.model_idle_w : BASE_IDLE_W + CORE_IDLE_W * cores;
    model->peak_w = given ? set->options.model_peak_w : BASE_PEAK_W + CORE_PEAK_W * cores;
    model->time = clock_now();
    struct sensor sensor = {.domain = DOMAIN_NODE, .route = ROUTE_MODEL, .joules_per_count = 1e-6};
    sensor.tick = 100 * MILLISECOND;
    sensor.stamped = true;
    text_format(sensor.note, sizeof sensor.note, "an estimate from CPU utilisation, %.0f W idle to %.0f W busy",
                model->idle_w, model->peak_w);
    sensor_add(set, sensor, "estimate");
}

static void model_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    (void)with_gauges;
    struct model *model = set->state;
    struct cpu_time cpu_time;
    if (!read_cpu_time(&cpu_time)) {
        readings->faults = PM_MPI_FLAG_READ_ERROR;
        return;
    }
    /* The kernel counts in units of 10 ms. Until its counts rise, the last share holds. */
    if (cpu_time.all > model->cpu_time.all && cpu_time.busy >= model->cpu_time.busy) {
        model->busy_share =
            fmin(1, (double)(cpu_time.busy - model->cpu_time.busy) / (double)(cpu_time.all - model->cpu_time.all));
        model->cpu_time = cpu_time;
    }
    int64_t now = clock_now();
    double watts = model->idle_w + (model->peak_w - model->idle_w) * model->busy_share;
    model->joules += watts * to_seconds(now - model->time);
    model->time = now;
    *readings = (struct reading){
        .time = now, .stamp = now, .count = (uint64_t)(model->joules * 1e6), .has_count = true, .value = NAN};
}

const struct source model_source = {
    .id = SOURCE_MODEL,
    .discover = model_discover,
    .read = model_read,
};

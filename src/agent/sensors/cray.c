/* Cray pm_counters: whole joules and watts from the node controller, about ten times a second. */
#include "agent/sensors/source.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SOCKETS = 8, MAX_CARDS = 16, SCAN_ATTEMPTS = 3 };

struct cray {
    char folder[PATH_MAX];
    int64_t tick;
    struct sysfs_file freshness_file, startup_file;
    uint64_t freshness, startup;
    struct counter_line energy[MAX_SENSORS]; /* as last delivered */
    int64_t power_stamp[MAX_SENSORS];
};

/* An empty slot has its files all the same, and they read 0. */
static bool reads_zero(struct sysfs_file *file, const char *unit)
{
    struct counter_line line;
    return !file->path || (sysfs_read_line(file, unit, &line) == 0 && line.value == 0);
}

static void add_gauge(struct sensor_set *set, enum quantity quantity, const struct sensor *owner, const char *prefix,
                      const char *suffix)
{
    struct cray *cray = set->state;
    struct sensor gauge = {.quantity = quantity, .domain = owner->domain, .index = owner->index, .tick = cray->tick};
    if (sysfs_open(&gauge.value_file, "%s/%s%s", cray->folder, prefix, suffix) == 0)
        sensor_add(set, gauge, "%s%s", prefix, suffix);
    else
        sysfs_close(&gauge.value_file);
}

/* Adds the sensor whose files start with `prefix`, and its power cap. Returns whether the node has that hardware. */
static bool add_domain(struct sensor_set *set, const char *prefix, struct sensor sensor)
{
    struct cray *cray = set->state;
    int energy_error = sysfs_open(&sensor.energy_file, "%s/%senergy", cray->folder, prefix);
    sysfs_open(&sensor.value_file, "%s/%spower", cray->folder, prefix);
    bool is_present = sensor.domain == DOMAIN_NODE
                          ? sensor.energy_file.path || sensor.value_file.path
                          : !reads_zero(&sensor.energy_file, "J") || !reads_zero(&sensor.value_file, "W");
    if (is_present) {
        struct counter_line line;
        sensor.joules_per_count = sensor.energy_file.path ? 1 : 0;
        sensor.tick = cray->tick;
        sensor.stamped = sysfs_read_line(&sensor.energy_file, "J", &line) == 0 && line.stamp != 0;
        sensor.gives_power = sensor.instant_power = sensor.value_file.path != NULL;
        sensor_check_access(&sensor, &sensor.energy_file, energy_error);
        sensor_add(set, sensor, "%s%s", prefix, sensor.energy_file.path ? "energy" : "power");
        add_gauge(set, QUANTITY_POWER_CAP, &sensor, prefix, "power_cap");
    } else {
        sysfs_close(&sensor.energy_file);
        sysfs_close(&sensor.value_file);
    }
    return is_present;
}

static void cray_discover(struct sensor_set *set)
{
    struct cray *cray = set->state = calloc(1, sizeof *cray);
    if (!cray)
        return;
    text_format(cray->folder, sizeof cray->folder, "%s/cray/pm_counters", set->root);
    uint64_t hertz = sysfs_number(10, "%s/raw_scan_hz", cray->folder);
    cray->tick = SECOND / (hertz >= 1 && hertz <= 1000 ? (int64_t)hertz : 10);
    cray->startup = sysfs_number(0, "%s/startup", cray->folder);
    sysfs_open(&cray->freshness_file, "%s/freshness", cray->folder);
    sysfs_open(&cray->startup_file, "%s/startup", cray->folder);

    /* Files are asked for by name: capped_energy and overshoot_energy look like domains and are not. */
    char prefix[16];
    add_domain(set, "", (struct sensor){.domain = DOMAIN_NODE});
    bool has_cpu = add_domain(set, "cpu_", (struct sensor){.domain = DOMAIN_CPU});
    bool has_sockets = false;
    for (int socket = 0; socket < MAX_SOCKETS; socket++) {
        struct sensor sensor = {.domain = DOMAIN_CPU, .route = ROUTE_CRAY_SOCKETS, .index = socket};
        text_format(prefix, sizeof prefix, "cpu%d_", socket);
        has_sockets |= add_domain(set, prefix, sensor);
        add_gauge(set, QUANTITY_TEMPERATURE, &sensor, prefix, "temp");
    }
    add_domain(set, "memory_", (struct sensor){.domain = DOMAIN_MEMORY});
    bool has_cards = false;
    for (int card = 0; card < MAX_CARDS; card++) {
        /* Only MI300A blades have numbered accelerators and no CPU files, and only GH200 blades meter each socket. */
        const struct sensor sensor = {.domain = DOMAIN_GPU,
                                      .index = card,
                                      .includes_cpu = !has_cpu && !has_sockets,
                                      .may_include_cpu = has_sockets};
        text_format(prefix, sizeof prefix, "accel%d_", card);
        has_cards |= add_domain(set, prefix, sensor);
    }
    add_domain(set, "accel_", (struct sensor){.domain = has_cards ? DOMAIN_DETAIL : DOMAIN_GPU});
    if (set->count == 0)
        sensor_set_absent(set, "no counters in %s: not a Cray compute node with a node controller", cray->folder);
}

static uint64_t read_number(struct sysfs_file *file, uint64_t otherwise)
{
    struct counter_line line;
    return sysfs_read_line(file, "", &line) == 0 ? line.value : otherwise;
}

/* Power is taken only when it is new: a stalled controller repeats its last value, which must not be integrated. */
static void read_domain(struct sensor_set *set, size_t i, bool rescanned, struct reading *reading, int64_t *power_stamp)
{
    struct cray *cray = set->state;
    struct sensor *sensor = &set->sensors[i];
    struct counter_line line;
    bool moved = false;
    if (reading_from_file(reading, &sensor->energy_file, "J", &line)) {
        reading->has_count = true;
        reading->count = line.value;
        reading->stamp = line.stamp;
        moved = line.value != cray->energy[i].value || line.stamp != cray->energy[i].stamp;
    }
    if ((moved || rescanned) && reading_from_file(reading, &sensor->value_file, "W", &line) &&
        (moved || line.stamp == 0 || line.stamp != cray->power_stamp[i])) {
        reading->value = (double)line.value;
        *power_stamp = line.stamp;
    }
}

static void scan(struct sensor_set *set, bool with_gauges, bool rescanned, struct reading *readings, int64_t *stamps)
{
    for (size_t i = 0; i < set->count; i++) {
        struct sensor *sensor = &set->sensors[i];
        struct counter_line line;
        readings[i] = (struct reading){.value = NAN};
        if (!sensor_is_due(set, i, with_gauges))
            continue;
        if (sensor->quantity == QUANTITY_ENERGY)
            read_domain(set, i, rescanned, &readings[i], &stamps[i]);
        else if (reading_from_file(&readings[i], &sensor->value_file,
                                   sensor->quantity == QUANTITY_TEMPERATURE ? "C" : "W", &line))
            readings[i].value = (double)line.value;
    }
}

static void cray_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    struct cray *cray = set->state;
    int64_t power_stamps[MAX_SENSORS] = {0};
    uint64_t before, after = read_number(&cray->freshness_file, cray->freshness);
    int attempts = 0;
    do {
        before = after;
        scan(set, with_gauges, before != cray->freshness || !cray->freshness_file.path, readings, power_stamps);
        /* The files are read again if the controller updated them meanwhile, unless each line has its own time. */
        after = set->sensors[0].stamped ? before : read_number(&cray->freshness_file, before);
    } while (after != before && ++attempts < SCAN_ATTEMPTS);
    cray->freshness = before;

    uint64_t startup = read_number(&cray->startup_file, cray->startup);
    for (size_t i = 0; i < set->count; i++) {
        if (readings[i].has_count)
            cray->energy[i] = (struct counter_line){.value = readings[i].count, .stamp = readings[i].stamp};
        if (power_stamps[i])
            cray->power_stamp[i] = power_stamps[i];
        if (startup != cray->startup && cray->startup != 0 && set->sensors[i].quantity == QUANTITY_ENERGY)
            readings[i].faults |= PM_MPI_FLAG_RESTART;
    }
    cray->startup = startup;
}

static void cray_close(struct sensor_set *set)
{
    struct cray *cray = set->state;
    if (!cray)
        return;
    sysfs_close(&cray->freshness_file);
    sysfs_close(&cray->startup_file);
}

const struct source cray_source = {
    .id = SOURCE_CRAY,
    .discover = cray_discover,
    .read = cray_read,
    .close = cray_close,
};

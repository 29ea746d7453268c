/* RAPL through powercap: microjoule counters that wrap every few minutes. */
#include "agent/sensors/source.h"

#include "agent/sensors/cpu.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* AMD's energy unit gives this range, to within rounding. Intel's packages have four times as much. */
#define AMD_RANGE_UJ 65532610987.0

static bool is_amd(const struct sensor_set *set, const char *package_zone)
{
    enum cpu_vendor vendor = cpu_vendor(set->root);
    if (vendor != CPU_UNKNOWN)
        return vendor == CPU_AMD;
    return fabs((double)sysfs_number(0, "%s/max_energy_range_uj", package_zone) - AMD_RANGE_UJ) < 1e7;
}

static void classify(const struct sensor_set *set, const char *name, const char *top_zone, const char *top_name,
                     struct sensor *sensor)
{
    const char *socket = text_after(top_name, "package-"), *die = strstr(top_name, "-die-"), *note = "";
    bool amd = is_amd(set, top_zone);
    sensor->index = socket ? (int)strtol(socket, NULL, 10) : 0;
    sensor->domain = DOMAIN_DETAIL;
    if (amd && die && strcmp(die, "-die-0") != 0)
        note = "repeats the counter of die 0";
    else if (text_after(name, "package-"))
        sensor->domain = DOMAIN_CPU;
    else if (strcmp(name, "dram") == 0)
        sensor->domain = DOMAIN_MEMORY;
    else if (strcmp(name, "psys") == 0)
        sensor->domain = DOMAIN_NODE;
    else if (text_after(name, "psys-"))
        note = "may repeat psys";
    else if (strcmp(name, "core") == 0 && amd)
        note = "one core only";
    else if (strcmp(name, "core") == 0 || strcmp(name, "uncore") == 0)
        note = "part of the package";
    sensor->all_cores = strcmp(name, "core") == 0 && !amd;
    text_copy(sensor->note, sizeof sensor->note, note);
}

static void add_zone(struct sensor_set *set, const char *zone)
{
    /* intel-rapl:N:M belongs to intel-rapl:N. N is not the socket: that is in the name. */
    char top_zone[PATH_MAX], name[32], top_name[32];
    text_copy(top_zone, sizeof top_zone, zone);
    char *entry = strrchr(top_zone, '/') + 1, *subzone = strchr(strchr(entry, ':') + 1, ':');
    if (subzone)
        *subzone = '\0';
    if (sysfs_text(name, sizeof name, "%s/name", zone) != 0)
        return;
    sysfs_text(top_name, sizeof top_name, "%s/name", top_zone);

    bool mmio = text_after(entry, "intel-rapl-mmio");
    struct sensor sensor = {
        .route = mmio ? ROUTE_RAPL_MMIO : ROUTE_RAPL, .joules_per_count = 1e-6, .tick = MILLISECOND};
    sensor.wraps_at = sysfs_number(0, "%s/max_energy_range_uj", zone);
    int error = sysfs_open(&sensor.energy_file, "%s/energy_uj", zone);
    if (!sensor.energy_file.path)
        return;
    classify(set, name, top_zone, top_name, &sensor);
    sensor_check_access(&sensor, &sensor.energy_file, error);
    if (sensor.domain == DOMAIN_CPU && !sensor.unreadable)
        sensor.limit_w = cpu_limit_watts(set->root, sensor.index);
    sensor_add(set, sensor, "%s%s%s%s", mmio ? "mmio/" : "", subzone ? top_name : "", subzone ? "/" : "", name);
}

static void rapl_discover(struct sensor_set *set)
{
    glob_t zones;
    sysfs_find(&zones, set->root, "class/powercap/intel-rapl*:*");
    for (size_t i = 0; i < zones.gl_pathc; i++)
        add_zone(set, zones.gl_pathv[i]);
    globfree(&zones);
    if (set->count == 0)
        sensor_set_absent(set, "no zones in %s/class/powercap: no Intel or AMD CPU, no driver, or a virtual machine",
                          set->root);
}

static void rapl_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    for (size_t i = 0; i < set->count; i++)
        if (sensor_is_due(set, i, with_gauges))
            reading_take_count(&readings[i], &set->sensors[i].energy_file);
}

const struct source rapl_source = {
    .id = SOURCE_RAPL,
    .discover = rapl_discover,
    .read = rapl_read,
};

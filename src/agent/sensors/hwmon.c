/* Finds the hwmon devices whose drivers are known, and reads their files. */
#include "agent/sensors/hwmon.h"

#include "common/base/text.h"

#include <fnmatch.h>
#include <string.h>

static const struct driver {
    const char *name; /* a pattern */
    void (*add)(struct sensor_set *set, const char *folder);
} drivers[] = {{"power_meter", hwmon_add_acpi_meter}, {"amd_energy", hwmon_add_amd_energy},
               {"zenergy", hwmon_add_amd_energy},     {"amd_hsmp_hwmon", hwmon_add_amd_hsmp},
               {"apm_xgene", hwmon_add_xgene},        {"ibmpowernv", hwmon_add_occ},
               {"i915", hwmon_add_intel_gpu},         {"xe", hwmon_add_intel_gpu},
               {"i915_gt[0-9]", hwmon_add_intel_tile}};

bool hwmon_has_sensor(const struct sensor_set *set, const struct sensor *like)
{
    for (const struct sensor *sensor = set->sensors; sensor < set->sensors + set->count; sensor++)
        if (sensor->quantity == QUANTITY_ENERGY && sensor->domain == like->domain && sensor->route == like->route &&
            sensor->index == like->index)
            return true;
    return false;
}

void hwmon_demote(struct sensor *sensor, const char *why)
{
    sensor->domain = DOMAIN_DETAIL;
    if (!sensor->unreadable)
        text_copy(sensor->note, sizeof sensor->note, why);
}

bool hwmon_open_power(struct sensor *sensor, const char *folder, const char *file)
{
    sensor_check_access(sensor, &sensor->value_file, sysfs_open(&sensor->value_file, "%s/%s", folder, file));
    return sensor->gives_power = sensor->value_file.path != NULL;
}

bool hwmon_open_energy(struct sensor *sensor, const char *folder, int channel)
{
    sensor_check_access(sensor, &sensor->energy_file,
                        sysfs_open(&sensor->energy_file, "%s/energy%d_input", folder, channel));
    sensor->joules_per_count = sensor->energy_file.path ? 1e-6 : 0;
    return sensor->energy_file.path != NULL;
}

static const struct driver *driver_of(const char *folder, char name[static HWMON_LABEL_SIZE])
{
    if (sysfs_text(name, HWMON_LABEL_SIZE, "%s/name", folder) != 0)
        sysfs_text(name, HWMON_LABEL_SIZE, "%s/device/name", folder);
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (fnmatch(drivers[i].name, name, 0) == 0)
            return &drivers[i];
    return NULL;
}

bool hwmon_knows_device(const char *folder, char name[static HWMON_LABEL_SIZE])
{
    return driver_of(folder, name) != NULL;
}

static void hwmon_discover(struct sensor_set *set)
{
    glob_t devices;
    sysfs_find(&devices, set->root, "class/hwmon/hwmon*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        char name[HWMON_LABEL_SIZE];
        const struct driver *driver = driver_of(devices.gl_pathv[i], name);
        if (driver && (driver->add == hwmon_add_acpi_meter) == (set->source == &acpi_source))
            driver->add(set, devices.gl_pathv[i]);
    }
    globfree(&devices);
    hwmon_doubt_several_node_meters(set);
    sensor_set_absent(set, "no meter of a known driver in %s/class/hwmon", set->root);
}

static void hwmon_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    for (size_t i = 0; i < set->count; i++) {
        struct sensor *sensor = &set->sensors[i];
        struct counter_line line;
        if (!sensor_is_due(set, i, with_gauges))
            continue;
        reading_take_count(&readings[i], &sensor->energy_file);
        if (!reading_from_file(&readings[i], &sensor->value_file, "", &line))
            continue;
        /* A running node or socket never draws 0 W, so that value means that the meter has none. */
        if (line.value == 0 && sensor->quantity == QUANTITY_ENERGY && sensor->domain <= DOMAIN_CPU)
            readings[i].faults |= PM_MPI_FLAG_BAD_VALUE;
        else
            readings[i].value = (double)line.value * 1e-6;
    }
}

const struct source hwmon_source = {.id = SOURCE_HWMON, .discover = hwmon_discover, .read = hwmon_read};
const struct source acpi_source = {.id = SOURCE_HWMON, .discover = hwmon_discover, .read = hwmon_read};

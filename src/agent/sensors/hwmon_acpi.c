/* ACPI power meters: a server's meter of the whole node, or the rails of NVIDIA's Grace. */
#include "agent/sensors/hwmon.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A longer average says little about a run's own energy. */
#define LONGEST_AVERAGE (2 * SECOND)

/* Grace's firmware also passes an energy and a throttling state through the power files. */
static bool is_in_watts(const char *label)
{
    return !strcasestr(label, "socket") || (strcasestr(label, "power") && !text_after(label, "Chipthrot"));
}

static bool covers_socket(const char *label)
{
    static const char *const starts[] = {"Grace Power", "TH500 Power", "Total Power", "Total Input Power"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_after(label, starts[i]))
            return true;
    return false;
}

/* Grace's rails are labelled "<what> Power [in uW] Socket <n>". Any other ACPI meter is the node's. */
static void classify(struct sensor *sensor, const char *label)
{
    const char *socket = strcasestr(label, "socket");
    sensor->route = socket ? ROUTE_HWMON_POWER : ROUTE_ACPI;
    sensor->index = socket ? (int)strtol(socket + strlen("socket"), NULL, 10) : 0;
    if (!socket)
        sensor->domain = DOMAIN_NODE;
    else if (text_after(label, "Module Power"))
        sensor->domain = DOMAIN_MODULE;
    else if (covers_socket(label))
        sensor->domain = DOMAIN_CPU;
    else
        hwmon_demote(sensor, "part of the socket");
}

void hwmon_add_acpi_meter(struct sensor_set *set, const char *folder)
{
    /* Up to Linux 6.14 the files are one level down. */
    char files[PATH_MAX], label[HWMON_LABEL_SIZE];
    struct sensor sensor = {0};
    text_copy(files, sizeof files, folder);
    if (!hwmon_open_power(&sensor, files, "power1_average")) {
        text_format(files, sizeof files, "%s/device", folder);
        if (!hwmon_open_power(&sensor, files, "power1_average"))
            return;
    }
    if (sysfs_text(label, sizeof label, "%s/power1_oem_info", files) != 0)
        sysfs_text(label, sizeof label, "%s/device/power1_oem_info", folder);
    if (!is_in_watts(label)) {
        sysfs_close(&sensor.value_file);
        return;
    }
    classify(&sensor, label);
    uint64_t milliseconds = sysfs_number(0, "%s/power1_average_interval", files);
    sensor.tick = milliseconds ? (int64_t)min_size(milliseconds, 3600000) * MILLISECOND : 50 * MILLISECOND;
    if (sensor.tick > LONGEST_AVERAGE) {
        sensor.tick = LONGEST_AVERAGE;
        hwmon_demote(&sensor, "averages over more than 2 s");
    }
    if (sensor.route != ROUTE_ACPI && sensor.domain != DOMAIN_DETAIL && hwmon_has_sensor(set, &sensor))
        hwmon_demote(&sensor, "repeats another rail");
    sensor_add(set, sensor, "%s", sensor.route == ROUTE_ACPI ? "power_meter" : label);
}

/* Two ACPI meters may be two halves of the node, or one meter twice, so neither counts. */
void hwmon_doubt_several_node_meters(struct sensor_set *set)
{
    size_t count = 0, number = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->sensors[i].route == ROUTE_ACPI;
    for (struct sensor *sensor = set->sensors; count > 1 && sensor < set->sensors + set->count; sensor++) {
        if (sensor->route == ROUTE_ACPI) {
            hwmon_demote(sensor, "one of several ACPI meters, of unknown extent");
            text_format(sensor->name, sizeof sensor->name, "power_meter%zu", number++);
        }
    }
}

/* The hwmon drivers that meter a node or its sockets. Power is in microwatts and energy in microjoules. */
#include "agent/sensors/source.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LABEL_SIZE = 64, MAX_CHANNELS = 1100 };

/* A longer average says little about a run's own energy. */
#define LONGEST_AVERAGE (2 * SECOND)

static bool has_sensor(const struct sensor_set *set, const struct sensor *like)
{
    for (const struct sensor *sensor = set->sensors; sensor < set->sensors + set->count; sensor++)
        if (sensor->quantity == QUANTITY_ENERGY && sensor->domain == like->domain && sensor->route == like->route &&
            sensor->index == like->index)
            return true;
    return false;
}

/* Keeps the sensor as a detail, which never counts. */
static void demote(struct sensor *sensor, const char *why)
{
    sensor->domain = DOMAIN_DETAIL;
    if (!sensor->unreadable)
        text_copy(sensor->note, sizeof sensor->note, why);
}

static bool open_power(struct sensor *sensor, const char *folder, const char *file)
{
    sensor_check_access(sensor, &sensor->value_file, sysfs_open(&sensor->value_file, "%s/%s", folder, file));
    return sensor->gives_power = sensor->value_file.path != NULL;
}

static bool open_energy(struct sensor *sensor, const char *folder, int channel)
{
    sensor_check_access(sensor, &sensor->energy_file,
                        sysfs_open(&sensor->energy_file, "%s/energy%d_input", folder, channel));
    sensor->joules_per_count = sensor->energy_file.path ? 1e-6 : 0;
    return sensor->energy_file.path != NULL;
}

/* Grace's rails are labelled "<what> Power Socket <n>". Any other ACPI meter is the node's. */
static void classify_acpi(struct sensor *sensor, const char *label)
{
    const char *socket = strcasestr(label, "socket");
    sensor->route = socket ? ROUTE_HWMON_POWER : ROUTE_ACPI;
    sensor->index = socket ? (int)strtol(socket + strlen("socket"), NULL, 10) : 0;
    if (!socket)
        sensor->domain = DOMAIN_NODE;
    else if (text_after(label, "Module Power"))
        sensor->domain = DOMAIN_MODULE;
    else if (text_after(label, "Grace Power") || text_after(label, "TH500 Power") || text_after(label, "Total Power"))
        sensor->domain = DOMAIN_CPU;
    else
        demote(sensor, "part of the socket");
}

static void add_acpi_meter(struct sensor_set *set, const char *device)
{
    /* Up to Linux 6.14 the files are one level down. */
    char folder[PATH_MAX], label[LABEL_SIZE];
    struct sensor sensor = {0};
    text_copy(folder, sizeof folder, device);
    if (!open_power(&sensor, folder, "power1_average")) {
        text_format(folder, sizeof folder, "%s/device", device);
        if (!open_power(&sensor, folder, "power1_average"))
            return;
    }
    if (sysfs_text(label, sizeof label, "%s/power1_oem_info", folder) != 0)
        sysfs_text(label, sizeof label, "%s/device/power1_oem_info", device);
    classify_acpi(&sensor, label);
    uint64_t milliseconds = sysfs_number(0, "%s/power1_average_interval", folder);
    sensor.tick = milliseconds ? (int64_t)min_size(milliseconds, 3600000) * MILLISECOND : 50 * MILLISECOND;
    if (sensor.tick > LONGEST_AVERAGE) {
        sensor.tick = LONGEST_AVERAGE;
        demote(&sensor, "averages over more than 2 s");
    }
    if (sensor.route != ROUTE_ACPI && sensor.domain != DOMAIN_DETAIL && has_sensor(set, &sensor))
        demote(&sensor, "repeats another rail");
    sensor_add(set, sensor, "%s", sensor.route == ROUTE_ACPI ? "power_meter" : label);
}

/* Two ACPI meters may be two halves of the node, or one meter twice, so neither counts. */
static void doubt_several_node_meters(struct sensor_set *set)
{
    size_t count = 0, number = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->sensors[i].route == ROUTE_ACPI;
    for (struct sensor *sensor = set->sensors; count > 1 && sensor < set->sensors + set->count; sensor++) {
        if (sensor->route == ROUTE_ACPI) {
            demote(sensor, "one of several ACPI meters, of unknown extent");
            text_format(sensor->name, sizeof sensor->name, "power_meter%zu", number++);
        }
    }
}

static void add_amd_energy(struct sensor_set *set, const char *folder)
{
    char label[LABEL_SIZE];
    for (int channel = 1;
         channel < MAX_CHANNELS && sysfs_text(label, sizeof label, "%s/energy%d_label", folder, channel) == 0;
         channel++) {
        const char *socket = text_after(label, "Esocket");
        struct sensor sensor = {.domain = DOMAIN_CPU, .route = ROUTE_HWMON_ENERGY, .tick = MILLISECOND};
        sensor.index = socket ? (int)strtol(socket, NULL, 10) : 0;
        if (socket && !has_sensor(set, &sensor) && open_energy(&sensor, folder, channel))
            sensor_add(set, sensor, "%s", label);
    }
}

static void add_amd_hsmp(struct sensor_set *set, const char *folder)
{
    /* Each read is a message to the firmware, so the tick is longer than the firmware's own. */
    struct sensor sensor = {.domain = DOMAIN_CPU, .route = ROUTE_HWMON_POWER, .tick = 50 * MILLISECOND};
    while (has_sensor(set, &sensor))
        sensor.index++;
    struct sensor cap = sensor;
    cap.quantity = QUANTITY_POWER_CAP;
    if (open_power(&sensor, folder, "power1_input"))
        sensor_add(set, sensor, "hsmp%d", sensor.index);
    if (open_power(&cap, folder, "power1_cap"))
        sensor_add(set, cap, "hsmp%d_power_cap", cap.index);
}

/* Labels are "System", "Chip 8", "Chip 8 Memory" and "Chip 8 GPU". Other labels are rails and fans inside those. */
static struct sensor classify_occ(const char *label)
{
    struct sensor sensor = {.domain = DOMAIN_DETAIL, .route = ROUTE_BOARD, .tick = 100 * MILLISECOND};
    const char *chip = text_after(label, "Chip ");
    char *suffix = NULL;
    if (chip && isdigit((unsigned char)*chip))
        sensor.index = (int)strtol(chip, &suffix, 10);
    if (!strcmp(label, "System"))
        sensor.domain = DOMAIN_NODE;
    else if (suffix && !*suffix)
        sensor.domain = DOMAIN_CPU;
    else if (suffix && !strcmp(suffix, " Memory"))
        sensor.domain = DOMAIN_MEMORY;
    else if (suffix && !strcmp(suffix, " GPU"))
        sensor.domain = DOMAIN_GPU;
    return sensor;
}

/* The number of the hwmon channel with the wanted label, or 0 if there is none. `kind` is "power" or "energy": each
 * has its own numbering, which may have holes. */
static int find_channel(const glob_t *labels, const char *wanted, const char *kind)
{
    char label[LABEL_SIZE];
    for (size_t i = 0; i < labels->gl_pathc; i++) {
        const char *number = text_after(strrchr(labels->gl_pathv[i], '/') + 1, kind);
        if (number && sysfs_text(label, sizeof label, "%s", labels->gl_pathv[i]) == 0 && !strcmp(label, wanted))
            return (int)strtol(number, NULL, 10);
    }
    return 0;
}

static void add_occ(struct sensor_set *set, const char *folder)
{
    glob_t labels;
    sysfs_find(&labels, folder, "{energy,power}*_label");
    for (size_t i = 0; i < labels.gl_pathc; i++) {
        char label[LABEL_SIZE], power_file[32];
        bool known = sysfs_text(label, sizeof label, "%s", labels.gl_pathv[i]) != 0;
        for (size_t j = 0; j < set->count; j++)
            known |= !strcmp(set->sensors[j].name, label);
        if (known)
            continue;
        struct sensor sensor = classify_occ(label);
        text_format(power_file, sizeof power_file, "power%d_input", find_channel(&labels, label, "power"));
        bool has_power = open_power(&sensor, folder, power_file);
        if (open_energy(&sensor, folder, find_channel(&labels, label, "energy")) || has_power)
            sensor_add(set, sensor, "%s", label);
    }
    globfree(&labels);
}

static void hwmon_discover(struct sensor_set *set)
{
    static const struct {
        const char *name;
        void (*add)(struct sensor_set *set, const char *folder);
    } drivers[] = {{"power_meter", add_acpi_meter},
                   {"amd_energy", add_amd_energy},
                   {"amd_hsmp_hwmon", add_amd_hsmp},
                   {"ibmpowernv", add_occ}};
    glob_t devices;
    sysfs_find(&devices, set->root, "class/hwmon/hwmon*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        char name[32];
        if (sysfs_text(name, sizeof name, "%s/name", devices.gl_pathv[i]) != 0)
            sysfs_text(name, sizeof name, "%s/device/name", devices.gl_pathv[i]);
        for (size_t j = 0; j < COUNT_OF(drivers); j++)
            if (!strcmp(name, drivers[j].name))
                drivers[j].add(set, devices.gl_pathv[i]);
    }
    globfree(&devices);
    doubt_several_node_meters(set);
    sensor_set_absent(set, "no power_meter, amd_energy, amd_hsmp_hwmon or ibmpowernv in %s/class/hwmon", set->root);
}

static void hwmon_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    for (size_t i = 0; i < set->count; i++) {
        struct sensor *sensor = &set->sensors[i];
        struct counter_line line;
        if (sensor->unreadable || (sensor->quantity != QUANTITY_ENERGY && !with_gauges))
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

const struct source hwmon_source = {
    .id = SOURCE_HWMON,
    .discover = hwmon_discover,
    .read = hwmon_read,
};

/* The on-chip controller of IBM's POWER processors. */
#include "agent/sensors/hwmon.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Labels are "System", "Chip 8", "Chip 8 Memory" and "Chip 8 GPU". Other labels are rails and fans inside those. */
static struct sensor classify(const char *label)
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
    char label[HWMON_LABEL_SIZE];
    for (size_t i = 0; i < labels->gl_pathc; i++) {
        const char *number = text_after(strrchr(labels->gl_pathv[i], '/') + 1, kind);
        if (number && sysfs_text(label, sizeof label, "%s", labels->gl_pathv[i]) == 0 && !strcmp(label, wanted))
            return (int)strtol(number, NULL, 10);
    }
    return 0;
}

void hwmon_add_occ(struct sensor_set *set, const char *folder)
{
    glob_t labels;
    sysfs_find(&labels, folder, "{energy,power}*_label");
    for (size_t i = 0; i < labels.gl_pathc; i++) {
        char label[HWMON_LABEL_SIZE], power_file[32];
        bool known = sysfs_text(label, sizeof label, "%s", labels.gl_pathv[i]) != 0;
        for (size_t j = 0; j < set->count; j++)
            known |= !strcmp(set->sensors[j].name, label);
        if (known)
            continue;
        struct sensor sensor = classify(label);
        text_format(power_file, sizeof power_file, "power%d_input", find_channel(&labels, label, "power"));
        bool has_power = hwmon_open_power(&sensor, folder, power_file);
        if (hwmon_open_energy(&sensor, folder, find_channel(&labels, label, "energy")) || has_power)
            sensor_add(set, sensor, "%s", label);
    }
    globfree(&labels);
}

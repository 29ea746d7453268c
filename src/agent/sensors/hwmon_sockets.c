/* The hwmon drivers that meter AMD's and Ampere's sockets. */
#include "agent/sensors/hwmon.h"

#include "common/base/text.h"

#include <stdlib.h>

enum { MAX_CHANNELS = 1100 };

/* Each read of these drivers is a message to the firmware, so the tick is longer than the firmware's own. */
#define FIRMWARE_TICK (50 * MILLISECOND)

/* Returns a sensor for the first socket that has none yet. */
static struct sensor next_socket(const struct sensor_set *set)
{
    struct sensor sensor = {.domain = DOMAIN_CPU, .route = ROUTE_HWMON_POWER, .tick = FIRMWARE_TICK};
    while (hwmon_has_sensor(set, &sensor))
        sensor.index++;
    return sensor;
}

void hwmon_add_amd_energy(struct sensor_set *set, const char *folder)
{
    char label[HWMON_LABEL_SIZE];
    for (int channel = 1;
         channel < MAX_CHANNELS && sysfs_text(label, sizeof label, "%s/energy%d_label", folder, channel) == 0;
         channel++) {
        const char *socket = text_after(label, "Esocket");
        struct sensor sensor = {.domain = DOMAIN_CPU, .route = ROUTE_HWMON_ENERGY, .tick = MILLISECOND};
        sensor.index = socket ? (int)strtol(socket, NULL, 10) : 0;
        if (socket && !hwmon_has_sensor(set, &sensor) && hwmon_open_energy(&sensor, folder, channel))
            sensor_add(set, sensor, "%s", label);
    }
}

void hwmon_add_amd_hsmp(struct sensor_set *set, const char *folder)
{
    struct sensor sensor = next_socket(set), cap = sensor;
    cap.quantity = QUANTITY_POWER_CAP;
    sensor.limit_w = (double)sysfs_number(0, "%s/power1_cap_max", folder) * 1e-6;
    if (hwmon_open_power(&sensor, folder, "power1_input"))
        sensor_add(set, sensor, "hsmp%d", sensor.index);
    if (hwmon_open_power(&cap, folder, "power1_cap"))
        sensor_add(set, cap, "hsmp%d_power_cap", cap.index);
}

/* An Altra's socket is the sum of two rails: that of its cores, and that of its input and output. */
void hwmon_add_xgene(struct sensor_set *set, const char *folder)
{
    struct sensor cores = next_socket(set), io = cores;
    if (hwmon_open_power(&cores, folder, "power1_input"))
        sensor_add(set, cores, "socket%d CPU power", cores.index);
    if (hwmon_open_power(&io, folder, "power2_input"))
        sensor_add(set, io, "socket%d IO power", io.index);
}

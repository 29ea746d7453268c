/* What the files for the hwmon drivers share. Power is in microwatts and energy in microjoules. */
#ifndef AGENT_SENSORS_HWMON_H
#define AGENT_SENSORS_HWMON_H

#include "agent/sensors/source.h"

enum { HWMON_LABEL_SIZE = 64 };

/* Each adds the sensors of one device, whose files are in `folder`. */
void hwmon_add_acpi_meter(struct sensor_set *set, const char *folder);
void hwmon_add_amd_energy(struct sensor_set *set, const char *folder);
void hwmon_add_amd_hsmp(struct sensor_set *set, const char *folder);
void hwmon_add_xgene(struct sensor_set *set, const char *folder);
void hwmon_add_occ(struct sensor_set *set, const char *folder);
void hwmon_add_intel_gpu(struct sensor_set *set, const char *folder);
void hwmon_add_intel_tile(struct sensor_set *set, const char *folder);

/* Call it once all ACPI meters are added. */
void hwmon_doubt_several_node_meters(struct sensor_set *set);

/* Writes the name of a device's driver, and returns whether the hwmon source reads that driver. */
bool hwmon_knows_device(const char *folder, char name[static HWMON_LABEL_SIZE]);

/* Whether the set has a meter with the same domain, route and index. */
bool hwmon_has_sensor(const struct sensor_set *set, const struct sensor *like);

/* Keeps the sensor as a detail, which never counts. */
void hwmon_demote(struct sensor *sensor, const char *why);

/* These open a file for the sensor, and return whether the file exists. */
bool hwmon_open_power(struct sensor *sensor, const char *folder, const char *file);
bool hwmon_open_energy(struct sensor *sensor, const char *folder, int channel);

#endif

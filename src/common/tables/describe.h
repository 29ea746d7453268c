/* Rows of /sensors in words, for the closing summary and the command. */
#ifndef COMMON_TABLES_DESCRIBE_H
#define COMMON_TABLES_DESCRIBE_H

#include "common/base/units.h"
#include "common/tables/schema.h"

bool describe_is_gauge(const struct sensor_row *sensor);

/* Formats a value that the sensor reported, in the sensor's unit: watts, degrees or percent. */
struct shown describe_reported(const struct sensor_row *sensor, double value);

/* Says whether the sensor counts in the node's total, in its component, in both or in neither. A static string. */
const char *describe_role(const struct sensor_row *sensor);

/* Writes what makes up the total, such as "cray node" or "rapl cpu, rapl memory, nvml gpu (integrated power)". The text
 * is empty if no sensor is counted. */
void describe_total(const struct sensor_row *sensors, size_t count, char *text, size_t size);

/* Appends a sentence, with no full stop, to a node's remarks, unless they have it. If it does not fit, they end in
 * "...". */
void remarks_add(char remarks[static REMARKS_SIZE], const char *remark);

#endif

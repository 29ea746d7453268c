/* Rows of /sensors in words, for the closing summary and the command. */
#ifndef COMMON_TABLES_DESCRIBE_H
#define COMMON_TABLES_DESCRIBE_H

#include "common/base/units.h"
#include "common/tables/schema.h"

bool describe_is_gauge(const struct sensor_row *sensor);

/* A value of the sensor's own reading, in its unit. */
struct shown describe_reported(const struct sensor_row *sensor, double value);

/* Which figures it is counted in. */
const char *describe_role(const struct sensor_row *sensor);

/* What makes up the total, such as "cray node" or "rapl cpu, rapl memory, nvml gpu (integrated power)". */
void describe_total(const struct sensor_row *sensors, size_t count, char *text, size_t size);

#endif

/* Puts the delays that a user gave into the rows of /sensors. */
#ifndef COMMON_TABLES_SENSOR_DELAYS_H
#define COMMON_TABLES_SENSOR_DELAYS_H

#include "common/settings/delays.h"
#include "common/tables/schema.h"

/* Sets `delay_s` and `delay_error_s`. Gauges, and sensors whose source has no given delay, keep what they have. */
void sensor_delays_set(struct sensor_row *sensors, size_t count, const struct delays *delays);

#endif

/* The delays that a user gave, in the rows of /sensors. */
#ifndef TABLES_SENSOR_DELAYS_H
#define TABLES_SENSOR_DELAYS_H

#include "settings/delays.h"
#include "tables/schema.h"

/* Gauges, and sensors whose source has no given delay, keep what they have. */
void sensor_delays_set(struct sensor_row *sensors, size_t count, const struct delays *delays);

#endif

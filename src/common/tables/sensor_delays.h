/* Puts the delays that a user gave into the rows of /sensors. */
#ifndef COMMON_TABLES_SENSOR_DELAYS_H
#define COMMON_TABLES_SENSOR_DELAYS_H

#include "common/settings/delays.h"
#include "common/tables/schema.h"

/* Whether the sensor is the model's estimate, which has no delay. */
bool sensor_is_model(const struct sensor_row *sensor);

/* Sets `delay_s` and `delay_error_s` where a delay is given, and for the model. Other sensors keep what they have. */
void sensor_delays_set(struct sensor_row *sensors, size_t count, const struct delays *delays);

#endif

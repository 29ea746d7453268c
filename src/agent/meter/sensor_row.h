/* Turns a sensor's summary into its row of /sensors. */
#ifndef AGENT_METER_SENSOR_ROW_H
#define AGENT_METER_SENSOR_ROW_H

#include "agent/meter/node_meters.h"
#include "common/tables/schema.h"

/* Sets the whole row. The delay is left NaN. */
void sensor_row_fill(struct sensor_row *row, const struct sensor_summary *summary, int node);

#endif

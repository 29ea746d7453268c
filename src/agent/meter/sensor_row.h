/* A meter's sensor in the words of the file. */
#ifndef AGENT_METER_SENSOR_ROW_H
#define AGENT_METER_SENSOR_ROW_H

#include "agent/meter/meter.h"
#include "common/tables/schema.h"

void sensor_row_fill(struct sensor_row *row, const struct sensor_summary *summary, int node);

#endif

/* Chooses which sensors count towards a node's total and its components, so that no energy counts twice. This is the
 * only module that knows which domain contains which. */
#ifndef AGENT_METER_SENSOR_CHOICE_H
#define AGENT_METER_SENSOR_CHOICE_H

#include "agent/sensors/source.h"

struct sensor_entry {
    const struct sensor *sensor;
    unsigned components; /* output: bit n is set if the sensor is added into sum n (a component, or SUM_CORES) */
    bool alive;          /* input: the sensor has measured something */
    bool refuted;        /* input: the sensor has failed a check, and must not count */
    bool missed;         /* output: the sensor can't be read or is refuted, and the total lacks what it covers */
};

/* Sets the outputs of every entry, and returns what the node's total covers. For each domain, only the sensors of
 * one route count. */
enum scope choose_counted_sensors(struct sensor_entry *entries, size_t count);

#endif

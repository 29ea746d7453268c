/* Checks one sensor against itself: its counter against its power readings, and both against its power limit. The
 * tracker feeds the check, and stops using whatever the check no longer believes. */
#ifndef AGENT_METER_SELF_CHECK_H
#define AGENT_METER_SELF_CHECK_H

#include "agent/meter/energy_check.h"
#include "agent/sensors/source.h"

enum self_comparison {
    COUNTER_BELOW_POWER,
    POWER_BELOW_COUNTER,
    COUNTER_ABOVE_LIMIT,
    POWER_ABOVE_LIMIT,
    SELF_COMPARISONS
};

/* What is used of a sensor. A counter above its power readings is doubted but used, since either may be wrong. */
enum trust { TRUST_ALL, TRUST_COUNTER, TRUST_POWER, TRUST_NOTHING };

struct self_check {
    const struct sensor *sensor;
    struct energy_check comparisons[SELF_COMPARISONS];
    double reported_w;  /* the last power reading, believed or not; NaN before the first */
    int64_t power_time; /* of that reading */
    double shortfall_j; /* by which the counter has fallen behind its power readings since the run began */
    bool has_begun;
};

/* The check starts with the short windows of the time before the run. */
void self_check_init(struct self_check *check, const struct sensor *sensor);

/* Starts the run, in which the windows are longer. */
void self_check_begin(struct self_check *check);

/* Adds a rise of the counter. `power_j` is what the power readings add up to in the same time, or NaN. */
void self_check_add_count(struct self_check *check, int64_t length, double counter_j, double power_j);
void self_check_add_power(struct self_check *check, int64_t time, double watts);

/* Whether the sensor's first values or first windows call for a longer look. `counter_w` is the mean over `length`, or
 * NaN. */
bool self_check_doubts(struct self_check *check, double counter_w, int64_t length);

enum trust self_check_trust(const struct self_check *check);

/* These are false also if the sensor lacks a counter, or power readings. */
bool self_check_believes_counter(const struct self_check *check);
bool self_check_believes_power(const struct self_check *check);

/* For a check that has failed: writes what is wrong and what is done about it, to follow the sensor's name. */
void self_check_describe(const struct self_check *check, char *text, size_t size);

#endif

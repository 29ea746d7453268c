/* Reads this node's sensors directly, without a job or an agent, for `pm-mpi sensors` and `pm-mpi calibrate`. */
#ifndef CLI_SENSORS_LIVE_SENSORS_H
#define CLI_SENSORS_LIVE_SENSORS_H

#include "agent/meter/node_meters.h"
#include "common/tables/schema.h"

/* Whether a sensor's energy counter agrees with its own power readings. */
enum agreement { AGREEMENT_UNKNOWN, AGREEMENT_GOOD, AGREEMENT_BAD };

struct live_sensor {
    struct sensor_row row;
    const char *note;   /* the whole note, which the row may have cut short */
    double power_w;     /* from its energy between the last two calls; NaN if that was lost */
    double reported;    /* its own latest reading */
    double read_cost_s; /* of one read of its whole source */
    double real_tick_s; /* as observed, so at least the time between reads; NaN unless its counter moves */
    bool has_counter;   /* it counts energy, and does not only report power */
    bool moves;         /* it gave an update, and is not stuck */
    enum agreement agreement;
};

struct live_sensors {
    struct node_meters *meters;
    struct live_sensor *sensors; /* filled in by live_sensors_update */
    size_t count;
    int64_t begin, time; /* of the opening, and of the last live_sensors_update */
    double power_w;      /* the node's total, or NaN */
};

/* Starts the readers, finds the sensors, and begins to measure. Call it once in a process. Exits if memory runs out. */
void live_sensors_open(struct live_sensors *live, const struct source_options *options);
void live_sensors_close(struct live_sensors *live);

/* Brings `sensors` and `power_w` up to `time`, which the meter must have reached. Power is the mean since the previous
 * call, or since the opening. */
void live_sensors_update(struct live_sensors *live, int64_t time);

/* Keeps every CPU that this process may use busy, and returns after `duration` nanoseconds. */
void keep_cpus_busy(int64_t duration);

#endif

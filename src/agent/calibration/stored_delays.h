/* The delays that `pm-mpi calibrate` measured on one kind of node, and the text file that holds them. */
#ifndef AGENT_CALIBRATION_STORED_DELAYS_H
#define AGENT_CALIBRATION_STORED_DELAYS_H

#include "common/tables/schema.h"

enum { MOST_STORED_DELAYS = 32 };

/* Our dating can put an update a little too early, so a measured delay may be just under 0. */
#define LEAST_STORED_DELAY_S (-0.05)

/* All zeros is an empty list. */
struct stored_delays {
    size_t count;
    struct stored_delay {
        char source[WORD_SIZE];
        double tick_s; /* tells apart the unlike meters that one source can have, as hwmon does */
        double delay_s, error_s;
    } list[MOST_STORED_DELAYS];
};

/* Whether the sensor is a meter with the delay's source and tick. */
bool stored_delay_is_for(const struct stored_delay *delay, const struct sensor_row *sensor);

/* Adds a delay, or replaces the delay of the same source and tick. In a full list, a new delay replaces the last. */
void stored_delays_put(struct stored_delays *delays, const struct stored_delay *delay);

/* Sets the delay of each sensor that has one in the list. */
void stored_delays_apply(const struct stored_delays *delays, struct sensor_row *sensors, size_t count);

/* Puts each valid line of the file in the list. Adds nothing unless the path is a small, readable, regular file. May
 * block on the disk. */
void stored_delays_read(struct stored_delays *delays, const char *path);

/* Replaces the file atomically, so that any number of nodes may write it at once. Returns 0 or an errno value. */
int stored_delays_write(const struct stored_delays *delays, const char *path, const char *node_kind);

#endif

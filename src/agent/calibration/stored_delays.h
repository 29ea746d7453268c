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

bool stored_delay_is_for(const struct stored_delay *delay, const struct sensor_row *sensor);

/* Replaces the delay of the same source and tick, if there is one. */
void stored_delays_put(struct stored_delays *delays, const struct stored_delay *delay);

/* Sets the delay of each sensor that has one in the list. */
void stored_delays_apply(const struct stored_delays *delays, struct sensor_row *sensors, size_t count);

/* Puts each sound line of the file in the list. Anything but a small regular file has none. It may wait for a disk. */
void stored_delays_read(struct stored_delays *delays, const char *path);

/* Replaces the file in one step, so that any number of nodes may write it at once. Returns 0 or an errno value. */
int stored_delays_write(const struct stored_delays *delays, const char *path, const char *node_kind);

#endif

/* `pm-mpi sensors --capture`: records what a node's meters give, so that the node can be replayed elsewhere. It takes
 * only files that are known to hold no name of a host or a user. A process can make one capture. */
#ifndef CLI_SENSORS_CAPTURE_H
#define CLI_SENSORS_CAPTURE_H

#include "agent/sensors/source.h"

#include <jansson.h>

#define CAPTURE_PERIOD (20 * MILLISECOND)

/* Starts recording the files below the sysfs root, in threads, and the readings that capture_observe is given. */
void capture_begin(const char *sysfs_root);

/* For a reader pool's `observe`. It does nothing before capture_begin. */
void capture_observe(const struct sensor_set *set, const struct reading *readings);

/* Stops recording, without waiting for a read that hangs. Takes over `listing`, the JSON of `pm-mpi sensors`, and
 * returns it with the recordings, and without whatever could identify the node. */
json_t *capture_end(json_t *listing);

#endif

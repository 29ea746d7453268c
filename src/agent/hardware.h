/* Follows the node's clocks and its CPUs' power cap during a run. A batch system may take a request for a frequency and
 * ignore it, so only these say what was in force. */
#ifndef AGENT_HARDWARE_H
#define AGENT_HARDWARE_H

#include "common/shm/agent_shm.h"

/* Starts a thread, in which a hung file harms nothing else. It looks at the CPUs that `processes` may use. Both
 * arguments must last. */
void hardware_follow(const char *sysfs_root, const struct job_processes *processes);

/* The node's row so far. An NVIDIA card's clock comes from its gauge among the node's `sensors`. */
struct hardware_row hardware_describe(int32_t node, const struct sensor_row *sensors, size_t count);

#endif

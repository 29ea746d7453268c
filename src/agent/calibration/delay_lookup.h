/* An agent's search for the stored delays of its node. A home folder can hang, so a child process reads the files,
 * and nothing waits for the child. A thread would not do: while it hung, the agent could not end. */
#ifndef AGENT_CALIBRATION_DELAY_LOOKUP_H
#define AGENT_CALIBRATION_DELAY_LOOKUP_H

#include "common/tables/schema.h"

/* Forks the child. Call it once, before the agent has a second thread. On failure no delays are found. */
void delay_lookup_start(const char *sysfs_root);

/* Gives the sensors the delays that have been found so far: the user's, or else the site's. Never blocks. */
void delay_lookup_apply(struct sensor_row *sensors, size_t count);

#endif

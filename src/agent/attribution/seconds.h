/* Logs a node's energy and power at each whole second of the run, for timed rows. */
#ifndef AGENT_ATTRIBUTION_SECONDS_H
#define AGENT_ATTRIBUTION_SECONDS_H

#include "agent/attribution/attribution.h"

/* Keeps a timeline sample's flags for the next second's row. */
void seconds_note_flags(struct attribution *attribution, const struct energy_sensor *sensor, uint32_t flags);

/* Adds the next second to `options.seconds`. Call it while the slice that holds that second is being attributed. */
void seconds_add(struct attribution *attribution);

#endif

/* A node's figures at each whole second of the run, for timed rows. */
#ifndef AGENT_ATTRIBUTION_SECONDS_H
#define AGENT_ATTRIBUTION_SECONDS_H

#include "agent/attribution/attribution.h"

/* Notes a timeline sample's flags, for the next second. */
void seconds_note_flags(struct attribution *attribution, const struct channel *channel, uint32_t flags);

/* Adds the next second to the log, while its slice is being attributed. */
void seconds_add(struct attribution *attribution);

#endif

/* A node's figures at each whole second of the run, for timed rows. */
#ifndef AGENT_ATTRIBUTION_SECONDS_H
#define AGENT_ATTRIBUTION_SECONDS_H

#include "agent/attribution/attribution.h"

/* For the attribution's thread: a sample's flags, and the next second, once its slice is being booked. */
void seconds_note_flags(struct attribution *attribution, const struct channel *channel, uint32_t flags);
void seconds_add(struct attribution *attribution);

/* For any thread, of a second that is booked. False if it is too long ago. */
bool seconds_read(const struct attribution *attribution, int64_t second, struct measures *measures);

#endif

/* A thread that reads one source. Each has its own, so that one that hangs holds up no other. */
#ifndef AGENT_METER_SAMPLER_H
#define AGENT_METER_SAMPLER_H

#include "agent/meter/tracker.h"

struct sampler;

/* What the thread has found. The set is constant once discovery is over; the rest needs the lock. */
struct sampled {
    struct sensor_set set;
    struct tracker trackers[MAX_SENSORS];
    int64_t reading_since; /* 0 between reads. It is moved on after a freeze */
    int64_t read_time;     /* the sum over reads */
    int64_t reads;
};

/* NULL if the thread can't start. */
struct sampler *sampler_start(const struct source *source, const struct source_options *options, const char *root);

/* NULL while discovery lasts. */
struct sampled *sampler_found(struct sampler *sampler);

/* The lock is never held during a read. */
void sampler_lock(struct sampler *sampler);
void sampler_unlock(struct sampler *sampler);

/* Asks for a read now. */
void sampler_poke(struct sampler *sampler);

/* While hurrying, as it does from the start, the thread reads every few milliseconds to catch an update early. */
void sampler_hurry(struct sampler *sampler, bool hurry);

/* Frees the sampler. A thread that has not ended by the deadline is left to do so when its read returns. */
void sampler_stop(struct sampler *sampler, int64_t deadline);

#endif

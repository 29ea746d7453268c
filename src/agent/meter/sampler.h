/* A thread that reads one source. Each source has its own, so that a hung source holds up no other. */
#ifndef AGENT_METER_SAMPLER_H
#define AGENT_METER_SAMPLER_H

#include "agent/meter/tracker.h"

struct sampler;

/* What the thread has found and read. The set's sensors are constant once discovery is over; the rest needs the
 * lock. */
struct sampler_data {
    struct sensor_set set;
    struct tracker trackers[MAX_SENSORS];
    int64_t reading_since; /* when the current read began, or a freeze ended; 0 between reads */
    int64_t read_time;     /* the sum over reads */
    int64_t reads;
};

/* Starts the thread, which discovers the source's sensors under the sysfs `root` and then reads them. NULL on
 * failure. */
struct sampler *sampler_start(const struct source *source, const struct source_options *options, const char *root);

/* NULL until discovery is over. The data belongs to the sampler. */
struct sampler_data *sampler_discovered(struct sampler *sampler);

/* The lock is never held during a read. */
void sampler_lock(struct sampler *sampler);
void sampler_unlock(struct sampler *sampler);

/* Asks for a read as soon as the thread has rested enough, and does not wait. The caller must not hold the lock. */
void sampler_request_read(struct sampler *sampler);

/* While hurrying, the thread reads every few milliseconds to catch an update early. A new sampler is hurrying. */
void sampler_hurry(struct sampler *sampler, bool hurry);

/* Stops the thread and frees the sampler. If the thread has not ended by the deadline, it is left to free the
 * sampler itself when its read returns. */
void sampler_stop(struct sampler *sampler, int64_t deadline);

#endif

/* Shared by the files that implement meter.h. */
#ifndef AGENT_METER_METER_PRIVATE_H
#define AGENT_METER_METER_PRIVATE_H

#include "agent/meter/meter.h"
#include "agent/meter/sampler.h"

/* Cray's values can come 208 ms apart. */
#define LAST_UPDATE_LIMIT (400 * MILLISECOND)

enum { MAX_FEEDS = SOURCE_COUNT + MAX_GIVEN_SOURCES };

/* A source at work. Its sensors are entries[first] onward. */
struct feed {
    struct sampler *sampler;
    struct sampled *sampled;
    size_t first, count;
    bool fine; /* it has a counted sensor that updates often */
};

struct meter {
    struct feed feeds[MAX_FEEDS];
    size_t feed_count;
    struct account_entry entries[MAX_NODE_SENSORS];
    size_t entry_count;
    double idle_w[MAX_NODE_SENSORS], assumed_idle_w; /* 0: unknown */
    char absences[SOURCE_COUNT][NOTE_SIZE];
    char problem[NOTE_SIZE];
    enum scope scope;
    bool estimate;
    uint32_t faults;
    int64_t begin, last_mark, last_span;
    const _Atomic pid_t *job_pid; /* NULL unless the job is watched */
    struct suspensions suspensions;
};

#define FOR_EACH_FEED(item, meter)                                                                                     \
    for (struct feed * (item) = (meter)->feeds; (item) < (meter)->feeds + (meter)->feed_count; (item)++)

/* Takes the lock of a sensor's feed, and returns its tracker. */
struct tracker *meter_lock_tracker(struct meter *meter, size_t sensor, struct feed **feed);

/* A sensor's idle power, given its energy up to a time. */
double meter_idle_watts(struct meter *meter, size_t sensor, double joules, int64_t time);

/* Comes before any use of the curves' new points. */
void meter_look_at_job(struct meter *meter, bool is_last_look);

/* For certain, at some moment between two times. */
bool meter_was_suspended(const struct meter *meter, int64_t from, int64_t until);

/* Polls until the test holds for every readable energy sensor, or the deadline passes. */
void meter_await(struct meter *meter, bool (*test)(const struct tracker *tracker), int64_t deadline);

#endif

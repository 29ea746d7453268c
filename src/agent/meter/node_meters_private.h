/* Shared by the files that implement node_meters.h. */
#ifndef AGENT_METER_NODE_METERS_PRIVATE_H
#define AGENT_METER_NODE_METERS_PRIVATE_H

#include "agent/meter/node_meters.h"
#include "agent/meter/sampler.h"

/* The longest wait for a meter's next update. Cray's can come 208 ms apart. */
#define LAST_UPDATE_LIMIT (400 * MILLISECOND)

enum { MAX_ACTIVE_SOURCES = SOURCE_COUNT + MAX_GIVEN_SOURCES };

/* A source that has sensors and a sampler thread. Its sensors are entries[first] onward. */
struct active_source {
    struct sampler *sampler;
    struct sampler_data *data;
    size_t first, count;
    bool has_fast_sensor; /* a counted sensor of this source updates often */
};

struct node_meters {
    struct active_source sources[MAX_ACTIVE_SOURCES];
    size_t source_count;
    struct sensor_entry entries[MAX_NODE_SENSORS];
    size_t entry_count;
    double idle_w[MAX_NODE_SENSORS], assumed_idle_w; /* 0: unknown */
    char absences[SOURCE_COUNT][NOTE_SIZE];          /* by source; empty if the source has sensors */
    char problem[NOTE_SIZE];
    enum scope scope;
    bool estimate; /* the energy comes from the model source */
    uint32_t faults;
    int64_t begin, last_mark, last_span;
    const _Atomic pid_t *job_pid; /* NULL unless the job is watched */
    struct suspensions suspensions;
};

#define FOR_EACH_ACTIVE_SOURCE(item, meters)                                                                           \
    for (struct active_source * (item) = (meters)->sources; (item) < (meters)->sources + (meters)->source_count;       \
         (item)++)

/* Returns a sensor's tracker, and its source in `*source`. The caller must unlock that source's sampler. */
struct tracker *node_meters_lock_tracker(struct node_meters *meters, size_t sensor, struct active_source **source);

/* A sensor's idle power, or NaN if unknown. `joules` is the sensor's energy up to `time`. */
double node_meters_idle_watts(struct node_meters *meters, size_t sensor, double joules, int64_t time);

/* Checks whether the job has been suspended, and if so flags the curves. Call it before using their new points.
 * Checks are rate-limited, but for the last, which also stops the watching. */
void node_meters_check_job(struct node_meters *meters, bool is_last_check);

/* Whether the job was certainly suspended at some moment between two times. */
bool node_meters_was_suspended(const struct node_meters *meters, int64_t from, int64_t until);

/* Polls until the test holds for every readable meter whose source is not hung, or until the deadline. */
void node_meters_await(struct node_meters *meters, bool (*test)(const struct tracker *tracker), int64_t deadline);

#endif

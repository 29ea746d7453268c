/* Shared by the files that implement node_meters.h. */
#ifndef AGENT_METER_NODE_METERS_PRIVATE_H
#define AGENT_METER_NODE_METERS_PRIVATE_H

#include "agent/meter/node_meters.h"
#include "agent/meter/sampler.h"
#include "agent/sensors/survey.h"

/* The longest wait for a meter's next update. Cray's can come 208 ms apart. */
#define LAST_UPDATE_LIMIT (400 * MILLISECOND)

/* A server's meter of the whole node can lag its components' meters by a second or two. */
#define WINDOW_FOR_WHOLE SECOND

enum { MAX_ACTIVE_SOURCES = SOURCE_COUNT + MAX_GIVEN_SOURCES };

/* A source that has sensors and a sampler thread. Its sensors are entries[first] onward. */
struct active_source {
    struct sampler *sampler;
    struct sampler_data *data;
    size_t first, count;
    bool has_fast_sensor; /* a counted sensor of this source updates often */
};

/* The check of the meters that give the total, if they cover the node or its modules, against the components' meters.
 */
struct whole_check {
    struct energy_check comparison;
    int64_t time;            /* up to which the energies have been compared; 0 before the first look */
    double whole_j, parts_j; /* at that time */
};

struct node_meters {
    struct active_source sources[MAX_ACTIVE_SOURCES];
    size_t source_count;
    struct sensor_entry entries[MAX_NODE_SENSORS];
    size_t entry_count;
    double idle_w[MAX_NODE_SENSORS], assumed_idle_w; /* 0: unknown */
    char absences[SOURCE_COUNT][NOTE_SIZE];          /* by source; empty if the source has sensors */
    char problem[NOTE_SIZE];
    char remarks[REMARKS_SIZE];
    struct survey survey;
    struct whole_check whole_check;
    enum trust trusts[MAX_NODE_SENSORS]; /* of each sensor's own check, as far as the remarks have them */
    double late_j[MAX_NODE_SENSORS];     /* by which the total rose when the sensor stopped counting */
    bool awaits_new_choice;              /* a refuted sensor still counts */
    uint32_t flags_of_next_span;
    enum scope scope;
    bool estimate; /* the energy comes from the model source */
    uint32_t faults;
    int64_t first_read; /* by when every source had been read once */
    int64_t begin, last_mark, last_span, last_cross_check;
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

/* Adds a sentence, with no full stop, to the remarks. */
void node_meters_remark(struct node_meters *meters, const char *format, ...) PRINTF_LIKE(2);

/* Sets all that follows from which sensors count. Call it after each choice, with the choice's scope. */
void node_meters_adopt_choice(struct node_meters *meters, enum scope scope);

/* Checks the meters before the run, and chooses again without those that fail. It waits only if a first look raises
 * a doubt, and then for a bounded time. */
void node_meters_try(struct node_meters *meters);

/* Checks the meters in the run, up to a time that all counted curves have reached. A meter that fails stops counting
 * as soon as that makes no energy fall. */
void node_meters_cross_check(struct node_meters *meters, int64_t time, bool is_last_check);

/* Starts the comparison of the whole with its parts afresh, with windows of at least this length. */
void node_meters_restart_whole_check(struct node_meters *meters, int64_t shortest_window);

/* Adds remarks on what the survey found and no sensor covers. */
void node_meters_remark_on_unread(struct node_meters *meters);

/* Polls until the test holds for every readable meter whose source is not hung, or until the deadline. */
void node_meters_await(struct node_meters *meters, bool (*test)(const struct tracker *tracker), int64_t deadline);

#endif

/* All of a node's sensors, from all sources, and the node's energy over time.
 *
 * The calls are for one thread at a time, and times are those of clock_now. A sensor is named by its number, from 0
 * to node_meters_sensor_count - 1. No call reads a sensor itself, so a hung sensor blocks none. Opening, closing,
 * ending, measuring idle power and noticing a suspension wait for the sampler threads, for a bounded time. */
#ifndef AGENT_METER_NODE_METERS_H
#define AGENT_METER_NODE_METERS_H

#include "agent/meter/curve.h"
#include "agent/meter/self_check.h"
#include "agent/meter/sensor_choice.h"
#include "agent/meter/suspension.h"
#include "agent/meter/update_times.h"

enum { MAX_GIVEN_SOURCES = 64, MAX_NODE_SENSORS = 768 };

struct node_meters;

/* A span of time in which the node's total energy and that of each component rise in a straight line. */
struct span {
    int64_t from, until;
    double joules[SUM_COUNT]; /* at `from`, since the run began */
    double joules_per_ns[SUM_COUNT];
    double watts[SUM_COUNT];
    uint32_t flags;
    uint32_t flags_before; /* of the time since the span before */
    bool reporting;        /* every meter that counts towards the total works */
    struct gauges gauges;
};

struct sensor_summary {
    const char *source;
    const struct sensor *sensor;
    unsigned components;
    uint32_t flags;         /* those that bear on the node, as its rows have them */
    double joules;          /* NaN for a gauge, and for a sensor that never measured */
    double mean_reported;   /* of its own power readings, or of a gauge */
    double last_reported;   /* the latest such value */
    double first_reading_j; /* the raw counter when the run began */
    double idle_w;          /* NaN unless it was measured or given */
    double gap_s, integrated_s, read_cost_s;
    double late_j; /* added to the total when the sensor failed a check, although it was used earlier in the run */
    struct update_times updates;
    unsigned wraps;
    enum trust trust; /* of its check against itself */
    struct flagged_periods flagged_periods;
};

/* Finds the sensors, waits for each to move, checks them, and chooses which count. Starts the wanted sources that use
 * no library, and the `given` sources (at most MAX_GIVEN_SOURCES), which must outlast the result. NULL if out of
 * memory; a node without meters is no failure. */
struct node_meters *node_meters_open(const struct source_options *options, const char *sysfs_root,
                                     const struct source *const *given, size_t given_count);

/* Stops the sampler threads, and frees `meters`, which may be NULL. */
void node_meters_close(struct node_meters *meters);

/* Sleeps for `duration`, and takes each sensor's mean power meanwhile as its idle power. Call it before the run
 * begins. */
void node_meters_measure_idle(struct node_meters *meters, int64_t duration);

/* Sets the node's idle power, unless `watts` is 0. Each sensor gets the same share of it as of the run's energy. */
void node_meters_assume_idle(struct node_meters *meters, double watts);

/* Starts the run: energy counts from `time`. */
void node_meters_begin(struct node_meters *meters, int64_t time);

/* From now on, flags the time in which the job is suspended. `pid` holds one of the job's processes, or 0, and may
 * change. The run must have begun, and node_meters_known_until must then be called several times a second. */
void node_meters_watch_job(struct node_meters *meters, const _Atomic pid_t *pid);

/* The suspensions so far. The value of each is the node's energy during it. */
const struct flagged_periods *node_meters_suspensions(const struct node_meters *meters);

/* While hurrying, every sensor is read each few milliseconds, whatever that costs. */
void node_meters_hurry(struct node_meters *meters, bool hurry);

/* Ends the run at `time`, and waits for each meter's first update after that. */
void node_meters_end(struct node_meters *meters, int64_t time);

/* Keeps the curves detailed around a mark's time. If `precise`, also asks for fast meters to be read at once. */
void node_meters_note_mark(struct node_meters *meters, int64_t time, bool precise);

/* The time up to which every counted sensor's energy is known, or INT64_MAX if no sensor counts. It is never much
 * more than a second behind `now`, because a hung sensor's curve is extended with a gap. This call and
 * node_meters_end also check the meters, and so may change which sensors count. */
int64_t node_meters_known_until(struct node_meters *meters, int64_t now);

/* Fills in the span that starts at `time`, and frees the points before it, so `time` must not go back from call to
 * call. Past node_meters_known_until, energy holds its last value. */
void node_meters_span(struct node_meters *meters, int64_t time, struct span *span);

/* Returns and clears the fault flags of counted sensors that node_meters_known_until has collected. */
uint32_t node_meters_take_faults(struct node_meters *meters);

/* What the node's total covers, and whether it comes from the model source. */
enum scope node_meters_scope(const struct node_meters *meters);
bool node_meters_is_estimate(const struct node_meters *meters);

/* Whether a counted sensor updates so often that it is worth reading at a mark. */
bool node_meters_has_fast_sensor(const struct node_meters *meters);

/* Why the node has no energy, or lacks some of it. Empty if all is well. */
const char *node_meters_problem(const struct node_meters *meters);

/* What a user should know of the meters, such as the checks that they have failed. Empty if there is nothing. */
const char *node_meters_remarks(const struct node_meters *meters);

/* How many GPU cards the node has, as far as can be told, including any that no source reads. */
int node_meters_gpu_count(const struct node_meters *meters);

/* Why sources[source] has no sensors, or NULL if it has some. */
const char *node_meters_absence(const struct node_meters *meters, size_t source);

size_t node_meters_sensor_count(const struct node_meters *meters);
const struct sensor_entry *node_meters_entry(const struct node_meters *meters, size_t sensor);

/* The source that reads a sensor. Each reader is a source of its own. */
const struct source *node_meters_source(const struct node_meters *meters, size_t sensor);

/* Appends to `curve` a sensor's points since the last call; pass the same curve each time. Returns whether the
 * sensor has measured something and `curve` has points. */
bool node_meters_drain(struct node_meters *meters, size_t sensor, struct curve *curve);

/* Summarises a sensor, with its energy from the run's beginning up to `time`, which must not be before the last
 * span. */
void node_meters_summarise(struct node_meters *meters, size_t sensor, int64_t time, struct sensor_summary *summary);

#endif

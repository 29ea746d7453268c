/* A node's energy over time, from all its sources. For one thread at a time. No call waits on a sensor, except that
 * open and end do so for a bounded time. */
#ifndef AGENT_METER_METER_H
#define AGENT_METER_METER_H

#include "agent/meter/account.h"
#include "agent/meter/curve.h"
#include "agent/meter/suspension.h"

enum { MAX_GIVEN_SOURCES = 64, MAX_NODE_SENSORS = 768 };

struct meter;

/* A stretch of time in which each of the node's figures rises in a straight line. */
struct span {
    int64_t from, until;
    double joules[SUM_COUNT]; /* at `from`, since the run began */
    double joules_per_ns[SUM_COUNT];
    double watts[SUM_COUNT];
    uint32_t flags;
    uint32_t flags_before; /* of the time since the span before */
    bool reporting;
    struct gauges gauges;
};

struct sensor_summary {
    const char *source;
    const struct sensor *sensor;
    unsigned components;
    uint32_t flags;         /* that bear on the node, as its rows have them */
    double joules;          /* NaN for a gauge, and for a sensor that never measured */
    double mean_reported;   /* of its own power readings, or of a gauge */
    double last_reported;   /* likewise */
    double first_reading_j; /* the raw counter when the run began */
    double idle_w;          /* NaN unless it was measured or given */
    double gap_s, integrated_s, read_cost_s;
    unsigned wraps, updates;
    struct episodes episodes;
};

/* Finds the sensors, waits for each to move, and chooses which count. It starts the wanted sources that use no library,
 * and the given ones, which must outlast it. NULL if out of memory. */
struct meter *meter_open(const struct source_options *options, const char *sysfs_root,
                         const struct source *const *given, size_t given_count);
void meter_close(struct meter *meter);

/* Before the beginning: sleeps, and takes each sensor's mean power meanwhile for its idle power. */
void meter_measure_idle(struct meter *meter, int64_t duration);

/* The node's idle power is known. Each sensor is taken to have the same share of it as of the run's energy. */
void meter_assume_idle(struct meter *meter, double watts);

void meter_begin(struct meter *meter, int64_t time);

/* After the beginning: flags the time in which the job is suspended. `pid` holds one of its processes, or 0, and may
 * change. From now on meter_horizon must be called several times a second. */
void meter_watch_job(struct meter *meter, const _Atomic pid_t *pid);
const struct episodes *meter_suspensions(const struct meter *meter);

/* While hurrying, every sensor is read each few milliseconds, whatever that costs. */
void meter_hurry(struct meter *meter, bool hurry);

/* Waits for the first update after the time, and then stops counting. */
void meter_end(struct meter *meter, int64_t time);

/* Tells the meter of a mark. If `precise`, sensors that update often are read at once, on their own threads. */
void meter_note_mark(struct meter *meter, int64_t time, bool precise);

/* Everything that counts is known for times before this. It is never much more than a second behind. */
int64_t meter_horizon(struct meter *meter, int64_t now);

/* Times must not go back from call to call. Past the horizon, energy holds its last value. */
void meter_span(struct meter *meter, int64_t time, struct span *span);

/* The flags of faults that were met since the last call, as of the last meter_horizon. */
uint32_t meter_take_faults(struct meter *meter);

enum scope meter_scope(const struct meter *meter);
bool meter_is_estimate(const struct meter *meter);

/* Whether a counted sensor updates so often that a read at a mark is worth making. */
bool meter_has_fast_sensor(const struct meter *meter);

/* Why the node has no energy, or lacks some of it. Empty if all is well. */
const char *meter_problem(const struct meter *meter);

/* Why sources[source] has no sensors, or NULL if it has some. */
const char *meter_absence(const struct meter *meter, size_t source);

size_t meter_sensor_count(const struct meter *meter);
const struct account_entry *meter_entry(const struct meter *meter, size_t sensor);

/* Appends a sensor's points since the last call, and returns whether it is alive and has any. */
bool meter_drain(struct meter *meter, size_t sensor, struct curve *curve);

/* From the beginning up to a time, which is not before that of the last span. */
void meter_summarise(struct meter *meter, size_t sensor, int64_t time, struct sensor_summary *summary);

#endif

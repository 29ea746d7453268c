/* Turns one sensor's raw readings into a curve that never falls and holds nothing absurd. It handles a counter's
 * wraps, resets and stalls, integrates power while the counter fails, and flags each fault. Not thread-safe. */
#ifndef AGENT_METER_TRACKER_H
#define AGENT_METER_TRACKER_H

#include "agent/meter/curve.h"
#include "agent/meter/dating.h"
#include "agent/meter/flagged_periods.h"
#include "agent/meter/self_check.h"
#include "agent/meter/update_times.h"

/* A sensor that gives no new energy for this long, or for four ticks if that is longer, is at fault. */
#define SENSOR_TIMEOUT SECOND

/* No component whose counter wraps draws more. */
#define MOST_WRAPPING_COUNTER_W 1000.0

struct tracker {
    const struct sensor *sensor;
    struct curve curve;
    struct curve undrained; /* the same points, until node_meters_drain takes them */
    struct dating dating;
    int64_t first_read, last_read;
    uint32_t faults;            /* since the last point */
    uint32_t unreported_faults; /* since node_meters_known_until last collected them */
    int64_t suspended_until;    /* a segment that starts before this is flagged as suspended */
    int64_t last_gap_end;       /* the time of the last point that ends a gap */
    uint32_t lasting_flags;     /* every new segment gets them */
    bool alive;                 /* the sensor has measured something */
    bool counting;              /* its counter was seen to move before the run began */

    struct self_check check;
    struct first_rise {
        int64_t stamp, length; /* the stamp of the count before the rise, and how long the rise took; 0 if unknown */
        double joules;
        bool was_seen_late; /* so its date is uncertain, and the next rise is to take its place */
    } first_rise;

    /* The last count that was accepted, and an implausible count that the next reading will confirm or refute. */
    struct timed_count {
        uint64_t count;
        int64_t time; /* 0: there is none */
    } accepted, suspect;
    int64_t last_count_read;

    /* Power is integrated all the time, to check the counter and to stand in for it. To "publish" energy is to add
     * it to the curve. */
    double watts;                    /* the latest power reading, or a gauge's value */
    int64_t watts_time, power_since; /* of that reading, and since when readings have been unbroken */
    double unpublished_j;            /* integrated since the last point */
    double bridged_j;                /* integrated and published since the accepted count */

    /* What the sensor did during the run. */
    struct run_stats {
        int64_t from, to;                 /* each is INT64_MAX until the run has begun, or ended */
        double joules_before;             /* the curve's value at `from`; NaN until the curve reaches that time */
        int64_t gap, integrated;          /* how long the curve had these flags */
        double late_j;                    /* used earlier in the run, and added when the counter was found too low */
        double value_seconds, value_time; /* for the mean of `reported` */
        uint64_t first_count;
        unsigned wraps;
        struct update_times updates;
        struct flagged_periods flagged_periods;
    } run_stats;
};

/* `sensor` must outlast the tracker. False if out of memory; the tracker must be destroyed even then. */
bool tracker_create(struct tracker *tracker, const struct sensor *sensor);
void tracker_destroy(struct tracker *tracker);

/* Readings come in time order. A reading adds points to the curve only if it brings news, or a fault is overdue. */
void tracker_add_reading(struct tracker *tracker, const struct reading *reading);

/* Extends the curve to `time`, although no reading has come, with a gap that has these flags. */
void tracker_extend_with_gap(struct tracker *tracker, int64_t time, uint32_t flags);

/* Flags as suspended the segments that overlap two times, including segments still to come. */
void tracker_note_suspension(struct tracker *tracker, int64_t from, int64_t until);

/* Starts the run at `time`. */
void tracker_begin(struct tracker *tracker, int64_t time);

/* Ends the run at `time`. Points up to the first after that time still count. */
void tracker_end(struct tracker *tracker, int64_t time);

/* Makes the curve reach `end`, the end of the run, without waiting for more readings. */
void tracker_settle(struct tracker *tracker, int64_t end);

/* The counter's mean power so far, or during its first rise if the curve is too short to tell, and in `*length` the
 * time that this is the mean of. NaN if the counter has not moved. For use before the run. */
double tracker_first_watts(const struct tracker *tracker, int64_t *length);

/* Whether the counter has moved, at a time that is known well enough for the run to begin. */
bool tracker_has_first_update(const struct tracker *tracker);

/* Whether the curve has reached `time`. */
bool tracker_covers(const struct tracker *tracker, int64_t time);

/* The energy from the run's beginning to `time`. NaN for a sensor that has never measured. */
double tracker_joules_at(const struct tracker *tracker, int64_t time);

#endif

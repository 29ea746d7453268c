/* Turns one sensor's raw readings into a curve that never falls and holds nothing absurd. Not thread-safe. */
#ifndef AGENT_METER_TRACKER_H
#define AGENT_METER_TRACKER_H

#include "agent/meter/curve.h"
#include "agent/meter/dating.h"
#include "agent/meter/episodes.h"
#include "agent/sensors/source.h"

/* A sensor that gives no new energy for this long, or for four ticks, is at fault. */
#define TRACKER_PATIENCE SECOND

/* No part whose counter wraps draws more. */
#define HOTTEST_PART_W 1000.0

struct tracker {
    const struct sensor *sensor;
    struct curve curve;
    struct curve unread; /* the same points, until the attribution takes them */
    struct dating dating;
    int64_t first_read, last_read;
    uint32_t faults;         /* since the last point */
    uint32_t untold_faults;  /* since the meter last asked */
    int64_t suspended_until; /* a segment that starts before this is flagged */
    bool alive;              /* it has measured something */
    bool counting;           /* its counter was seen to move before the run began */

    /* The last count that was believed, and one that waits for the next reading to confirm or refute it. */
    struct sample {
        uint64_t count;
        int64_t time; /* 0: there is none */
    } believed, suspect;
    int64_t last_count_read;

    /* Power is integrated all the time, to check the counter and to stand in for it. */
    double watts;
    int64_t watts_time, power_since;
    double unpublished_j; /* since the last point */
    double bridged_j;     /* published since the believed count */

    /* The run, between two times. */
    struct tally {
        int64_t from, to; /* to is INT64_MAX while it lasts */
        double joules_before;
        int64_t gap, integrated;
        double value_seconds, value_time; /* for the mean of `reported` */
        uint64_t first_count;
        unsigned wraps, updates;
        struct episodes episodes;
    } tally;
};

bool tracker_create(struct tracker *tracker, const struct sensor *sensor);
void tracker_destroy(struct tracker *tracker);

void tracker_feed(struct tracker *tracker, const struct reading *reading);

/* Brings the curve up to a time although no reading has come, as a gap with these flags. */
void tracker_give_up(struct tracker *tracker, int64_t time, uint32_t flags);

/* Flags the segments that overlap two times, both those that it has and those to come. */
void tracker_note_suspension(struct tracker *tracker, int64_t from, int64_t until);

/* The run starts, at a time that no point has passed yet. */
void tracker_begin(struct tracker *tracker, int64_t time);

/* The run ends. Points up to the first after that time still count. */
void tracker_end(struct tracker *tracker, int64_t time);

/* No more readings will come: makes the curve reach the end of the run. */
void tracker_settle(struct tracker *tracker, int64_t end);

bool tracker_covers(const struct tracker *tracker, int64_t time);

/* Since the run began. NaN for a sensor that has never measured. */
double tracker_joules_at(const struct tracker *tracker, int64_t time);

#endif

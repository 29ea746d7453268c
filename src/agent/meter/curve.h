/* A sensor's history: points in time order, joined by straight segments. Not thread-safe. */
#ifndef AGENT_METER_CURVE_H
#define AGENT_METER_CURVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CURVE_CAPACITY = 8192, GROWN_CURVE_CAPACITY = 1 << 17 };

struct point {
    int64_t time;
    double joules;      /* since the first reading */
    float reported;     /* the sensor's own power reading, or a gauge's value */
    uint32_t flags;     /* of the segment that ends here */
    int64_t correction; /* in its time: less this, times are as far apart as the meter's stamps */
};

struct curve {
    struct point *points;
    size_t first, end, capacity;
    int64_t last_mark; /* detail long after it is given up first when the curve is full */
    bool gives_rows;   /* then it grows while marks wait for it, and flags the detail that it has to give up */
};

bool curve_create(struct curve *curve);
void curve_destroy(struct curve *curve);

/* A point that is not later than the last is moved just after it. A full curve grows, or merges segments. */
void curve_append(struct curve *curve, struct point point);

/* NULL if the curve is empty. */
const struct point *curve_last(const struct curve *curve);

/* Flags the segments that end after a time. */
void curve_flag_after(struct curve *curve, int64_t time, uint32_t flags);

/* Drops the segments that end at or before a time, and returns their flags. */
uint32_t curve_release(struct curve *curve, int64_t time);

/* Level before the first point and after the last; NaN if there is none. */
double curve_joules_at(const struct curve *curve, int64_t time);

/* The point that ends the segment which holds a time, or NULL if none does. */
const struct point *curve_segment_at(const struct curve *curve, int64_t time);

/* The `power_w` of any row in the segment between two points: the sensor's own reading if it has one that is finer
 * than the slope, and else the slope. NaN in a gap. */
double segment_watts(const struct point *start, const struct point *end, bool has_instant_power);

/* As curve_joules_at, at `count` evenly spaced times, with 0 for an empty curve. */
void curve_tabulate(const struct curve *curve, int64_t from, int64_t step, size_t count, double *joules);

#endif

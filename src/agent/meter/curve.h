/* A sensor's history: points in time order, joined by straight segments. Not thread-safe. */
#ifndef AGENT_METER_CURVE_H
#define AGENT_METER_CURVE_H

#include "common/base/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CURVE_CAPACITY = 8192, GROWN_CURVE_CAPACITY = 1 << 17 };

/* The shortest time over which the slope of a fast counter means anything, since its values are up to a tick old. */
#define SHORTEST_SLOPE (15 * MILLISECOND)

struct point {
    int64_t time;
    double joules;      /* since the first reading */
    float reported;     /* the sensor's own power reading, or a gauge's value */
    uint32_t flags;     /* of the segment that ends here */
    int64_t correction; /* included in `time`; without it, points are as far apart as the meter's stamps */
    double recent_w;    /* set by curve_append: the slope up to here, smoothed over SHORTEST_SLOPE */
};

struct curve {
    struct point *points;
    size_t first, end, capacity; /* the live points are [first, end) */
    int64_t last_mark;           /* when the curve is full, points long after this time are dropped first */
    int64_t unbroken_since;      /* the time of the first point, or of the end of the last gap */
    bool gives_rows; /* marks depend on the curve, so it grows when full, and flags any points it must drop */
};

/* False if out of memory. */
bool curve_create(struct curve *curve);
void curve_destroy(struct curve *curve);

/* A point that is not later than the last is moved to just after the last. A full curve grows, or merges segments. */
void curve_append(struct curve *curve, struct point point);

/* NULL if the curve is empty. */
const struct point *curve_last(const struct curve *curve);

/* Adds `flags` to the segments that end after `time`. */
void curve_flag_after(struct curve *curve, int64_t time, uint32_t flags);

/* Drops the segments that end at or before `time`, and returns their flags. The last point always stays. */
uint32_t curve_release(struct curve *curve, int64_t time);

/* Interpolates the energy at `time`. It is constant before the first point and after the last, and NaN if the curve
 * is empty. */
double curve_joules_at(const struct curve *curve, int64_t time);

/* The point that ends the segment which holds `time`, or NULL if no segment does. */
const struct point *curve_segment_at(const struct curve *curve, int64_t time);

/* The `power_w` of any row in the segment between two points: the sensor's own power reading if `has_instant_power`
 * and there is a reading, or else the slope, which is smoothed if the segment is short. NaN in a gap. */
double segment_watts(const struct point *start, const struct point *end, bool has_instant_power);

/* Fills `joules` as curve_joules_at would, at `count` times from `from` onward. An empty curve gives 0. */
void curve_tabulate(const struct curve *curve, int64_t from, int64_t spacing, size_t count, double *joules);

#endif

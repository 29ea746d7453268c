#include "agent/meter/curve.h"

#include "common/base/common.h"

#include <pm_mpi_lib.h>
#include <stdlib.h>
#include <string.h>

/* No reading is dated further than this from when it is seen, so points further than this from a mark can go. */
#define MARK_REACH SECOND

/* Moving the live points to the array's start early keeps a curve that is read promptly within a few pages. */
enum { SLIDE_AFTER = 128 };

bool curve_create(struct curve *curve)
{
    *curve = (struct curve){.points = malloc(CURVE_CAPACITY * sizeof *curve->points), .capacity = CURVE_CAPACITY};
    return curve->points != NULL;
}

void curve_destroy(struct curve *curve)
{
    free(curve->points);
    *curve = (struct curve){0};
}

static bool resize(struct curve *curve, size_t capacity)
{
    struct point *points = capacity >= CURVE_CAPACITY ? realloc(curve->points, capacity * sizeof *points) : NULL;
    if (points) {
        curve->points = points;
        curve->capacity = capacity;
    }
    return points != NULL;
}

static void slide_down(struct curve *curve)
{
    curve->end -= curve->first;
    memmove(curve->points, curve->points + curve->first, curve->end * sizeof *curve->points);
    curve->first = 0;
    if (curve->capacity > CURVE_CAPACITY && curve->end < CURVE_CAPACITY / 2)
        resize(curve, CURVE_CAPACITY);
}

/* Between two times, keeps one point in each `stride`. The first and last points always stay. `flags` is added to
 * the segments that were merged. */
static void thin(struct curve *curve, int64_t from, int64_t to, size_t stride, uint32_t flags)
{
    size_t kept = 1;
    uint32_t dropped_flags = 0;
    for (size_t i = 1; i < curve->end; i++) {
        struct point point = curve->points[i];
        point.flags |= dropped_flags;
        bool drop = i + 1 < curve->end && i % stride != 0 && point.time > from && point.time < to;
        dropped_flags = drop ? point.flags | flags : 0;
        if (!drop)
            curve->points[kept++] = point;
    }
    curve->end = kept;
}

static void make_room(struct curve *curve, int64_t now)
{
    slide_down(curve);
    const size_t enough = curve->capacity - curve->capacity / 4;
    if (curve->end > enough)
        thin(curve, curve->last_mark + MARK_REACH, now - MARK_REACH, SIZE_MAX, 0);
    if (curve->end <= enough)
        return;
    /* The remaining points lie among marks that still await their energy, as on a node that is far ahead of the
     * others. */
    if (!curve->gives_rows || curve->capacity == GROWN_CURVE_CAPACITY || !resize(curve, 2 * curve->capacity))
        thin(curve, INT64_MIN, INT64_MAX, 2, curve->gives_rows ? PM_MPI_FLAG_OVERRUN : 0);
}

/* The slope from the last point to a later one. A short segment is made up with the power before it. */
static double recent_watts(const struct curve *curve, const struct point *point)
{
    const struct point *last = curve_last(curve);
    const int64_t length = point->time - last->time;
    const int64_t before = clamp_i64(SHORTEST_SLOPE - length, 0, last->time - curve->unbroken_since);
    return (point->joules - last->joules + last->recent_w * to_seconds(before)) / to_seconds(length + before);
}

void curve_append(struct curve *curve, struct point point)
{
    if (curve->end > 0)
        point.time = max_i64(point.time, curve->points[curve->end - 1].time + 1);
    if (curve->end == 0 || point.flags & PM_MPI_FLAG_GAP)
        curve->unbroken_since = point.time;
    point.recent_w = point.time > curve->unbroken_since ? recent_watts(curve, &point) : 0;
    if (curve->end == curve->capacity)
        make_room(curve, point.time);
    curve->points[curve->end++] = point;
}

const struct point *curve_last(const struct curve *curve)
{
    return curve->end > 0 ? &curve->points[curve->end - 1] : NULL;
}

void curve_flag_after(struct curve *curve, int64_t time, uint32_t flags)
{
    for (size_t i = curve->end; i > curve->first + 1 && curve->points[i - 1].time > time; i--)
        curve->points[i - 1].flags |= flags;
}

uint32_t curve_release(struct curve *curve, int64_t time)
{
    uint32_t flags = 0;
    while (curve->first + 1 < curve->end && curve->points[curve->first + 1].time <= time)
        flags |= curve->points[++curve->first].flags;
    if (curve->first >= SLIDE_AFTER && curve->first >= curve->end - curve->first)
        slide_down(curve);
    return flags;
}

const struct point *curve_segment_at(const struct curve *curve, int64_t time)
{
    if (curve->end == 0 || time < curve->points[curve->first].time || time >= curve_last(curve)->time)
        return NULL;
    size_t low = curve->first, high = curve->end - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (curve->points[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    return &curve->points[high];
}

double curve_joules_at(const struct curve *curve, int64_t time)
{
    const struct point *b = curve_segment_at(curve, time);
    if (b)
        return b[-1].joules + (b->joules - b[-1].joules) * (double)(time - b[-1].time) / (double)(b->time - b[-1].time);
    if (curve->end == 0)
        return NAN;
    return time < curve->points[curve->first].time ? curve->points[curve->first].joules : curve_last(curve)->joules;
}

double segment_watts(const struct point *start, const struct point *end, bool has_instant_power)
{
    if (end->flags & PM_MPI_FLAG_GAP)
        return NAN;
    if (has_instant_power && !isnan(end->reported))
        return end->reported;
    const int64_t length = end->time - start->time;
    if (length < SHORTEST_SLOPE)
        return length > 0 ? end->recent_w : NAN;
    return (end->joules - start->joules) / to_seconds(length);
}

void curve_tabulate(const struct curve *curve, int64_t from, int64_t spacing, size_t count, double *joules)
{
    const struct point *point = curve->points + curve->first, *last = curve_last(curve);
    size_t i = 0;
    for (; last && i < count && from <= point->time; from += spacing)
        joules[i++] = point->joules;
    for (; last && point < last && i < count; point++) {
        const double slope = (point[1].joules - point->joules) / (double)(point[1].time - point->time);
        for (; i < count && from <= point[1].time; from += spacing)
            joules[i++] = point->joules + slope * (double)(from - point->time);
    }
    while (i < count)
        joules[i++] = last ? last->joules : 0;
}

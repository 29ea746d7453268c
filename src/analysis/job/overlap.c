#include "analysis/job/overlap.h"

#include <stdlib.h>

/* A shorter overlap comes from rounding the seconds since 1970. */
#define SHORTEST_OVERLAP_S 1e-5

/* A GPU's counter is read at most this long before or after its run's ends. */
#define COUNTER_LAG_S 2.0

static int compare_rising(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_start_shortest_first(const void *a, const void *b)
{
    const struct host_interval *first = a, *second = b;
    int order = compare_rising(first->start_s, second->start_s);
    order = order ? order : compare_rising(first->end_s, second->end_s);
    return order ? order : compare_rising(first->job_step, second->job_step);
}

static int by_start_longest_first(const void *a, const void *b)
{
    const struct host_interval *first = a, *second = b;
    if (first->start_s == second->start_s && first->end_s != second->end_s)
        return compare_rising(second->end_s, first->end_s);
    return by_start_shortest_first(a, b);
}

/* An overlap that a rough start can explain is far more likely to be two job steps in a row. */
static void move_rough_starts(struct host_interval *intervals, size_t count, const struct overlap_sink *sink,
                              struct overlap_sums *sums)
{
    const struct host_interval *latest = intervals; /* of the intervals before, the one that ends last */
    for (struct host_interval *interval = intervals + 1; interval < intervals + count; interval++) {
        const double overlap_s = latest->end_s - interval->start_s, length_s = interval->end_s - interval->start_s;
        const bool is_moved = interval->has_rough_start && overlap_s > 0 && overlap_s <= START_TIME_ERROR_S;
        const double error_s = START_TIME_ERROR_S + (is_moved ? overlap_s : fmin(0, overlap_s));
        if ((interval->has_rough_start || latest->has_rough_start) && interval->job_step != latest->job_step &&
            error_s > 0 && latest->quality != QUALITY_NONE)
            sums->uncertain_j = add_measured(sums->uncertain_j, interval->power_w * fmin(error_s, length_s));
        if (is_moved) {
            interval->start_s = latest->end_s;
            interval->end_s = latest->end_s + length_s;
            sums->moved += overlap_s > SHORTEST_OVERLAP_S;
            sink->moved(sink->context, interval, overlap_s);
        }
        latest = interval->end_s > latest->end_s ? interval : latest;
    }
}

static bool counter_ends_before(const struct host_interval *a, const struct host_interval *b)
{
    return a->gpu_counter_j + a->gpu_w * (a->end_s - a->start_s + COUNTER_LAG_S) < b->gpu_counter_j;
}

/* A job step that sees one GPU calls it gpu0, whichever it is. But overlapping job steps that read the same counter
 * must see overlapping ranges of its values. */
static bool have_same_meters(const struct host_interval *a, const struct host_interval *b)
{
    return a->meters_key == b->meters_key && !counter_ends_before(a, b) && !counter_ends_before(b, a);
}

static void compare_meters(const struct host_interval *intervals, size_t count, struct overlap_sums *sums)
{
    const struct host_interval *latest = NULL;
    for (const struct host_interval *interval = intervals; interval < intervals + count; interval++) {
        if (interval->quality == QUALITY_NONE)
            continue;
        if (latest && latest->end_s - interval->start_s > SHORTEST_OVERLAP_S) {
            if (have_same_meters(latest, interval)) {
                sums->has_gpu_overlap |= !isnan(interval->gpu_w);
            } else if (sums->differing++ == 0) {
                sums->differing_job_steps[0] = latest->job_step;
                sums->differing_job_steps[1] = interval->job_step;
            }
        }
        latest = !latest || interval->end_s > latest->end_s ? interval : latest;
    }
}

/* Positive if `a` is the better measurement. */
static int compare_quality(const struct host_interval *a, const struct host_interval *b)
{
    int order = a->quality - b->quality;
    order = order ? order : a->meter_count - b->meter_count;
    return order ? order : compare_rising(fminf(a->coverage, 1), fminf(b->coverage, 1));
}

/* The intervals that have begun, as a binary heap whose top is the interval that counts. */
struct heap {
    const struct host_interval *intervals;
    size_t *items, count;
};

static bool is_preferred(const struct heap *heap, size_t a, size_t b)
{
    const struct host_interval *first = &heap->intervals[a], *second = &heap->intervals[b];
    int order = compare_quality(first, second);
    order = order ? order : second->timeline_detail - first->timeline_detail;
    return order ? order > 0 : a < b;
}

static void heap_push(struct heap *heap, size_t item)
{
    size_t place = heap->count++;
    for (; place > 0 && is_preferred(heap, item, heap->items[(place - 1) / 2]); place = (place - 1) / 2)
        heap->items[place] = heap->items[(place - 1) / 2];
    heap->items[place] = item;
}

static void heap_pop(struct heap *heap)
{
    const size_t item = heap->items[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; place = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && is_preferred(heap, heap->items[child + 1], heap->items[child]);
        if (!is_preferred(heap, heap->items[child], item))
            break;
        heap->items[place] = heap->items[child];
    }
    heap->items[place] = item;
}

static void cut(const struct overlap_sink *sink, const struct host_interval *interval, double from_s, double to_s)
{
    if (interval->quality != QUALITY_NONE && to_s - from_s > SHORTEST_OVERLAP_S)
        sink->cut(sink->context, interval, from_s - interval->start_s, to_s - interval->start_s,
                  from_s == interval->start_s && to_s == interval->end_s);
}

/* Goes through time, and gives each span to the top of the heap. `counted_until` starts as each interval's start, and
 * ends as the end of its last span that counts. */
static void sweep(struct heap *heap, size_t count, double *counted_until, const struct overlap_sink *sink,
                  struct overlap_sums *sums)
{
    const struct host_interval *intervals = heap->intervals, *latest = NULL;
    double now = 0;
    for (size_t next = 0; next < count || heap->count > 0;) {
        now = heap->count > 0 ? now : intervals[next].start_s;
        for (; next < count && intervals[next].start_s <= now; next++) {
            const bool is_inside = latest && intervals[next].end_s <= latest->end_s;
            if (!is_inside || compare_quality(&intervals[next], latest) > 0)
                heap_push(heap, next);
            latest = is_inside ? latest : &intervals[next];
        }
        while (heap->count > 0 && intervals[heap->items[0]].end_s <= now)
            heap_pop(heap);
        if (heap->count == 0)
            continue;
        const size_t top = heap->items[0];
        const double until = fmin(intervals[top].end_s, next < count ? intervals[next].start_s : INFINITY);
        cut(sink, &intervals[top], counted_until[top], now);
        if (!isnan(intervals[top].coverage)) {
            sums->node_s += until - now;
            sums->measured_node_s += (until - now) * intervals[top].coverage;
        }
        counted_until[top] = now = until;
    }
}

bool overlap_resolve(struct host_interval *intervals, size_t count, const struct overlap_sink *sink,
                     struct overlap_sums *sums)
{
    if (count == 0)
        return true;
    struct heap heap = {.intervals = intervals, .items = calloc(count, sizeof *heap.items)};
    double *counted_until = calloc(count, sizeof *counted_until);
    const bool good = heap.items && counted_until;
    if (good) {
        qsort(intervals, count, sizeof *intervals, by_start_shortest_first);
        move_rough_starts(intervals, count, sink, sums);
        qsort(intervals, count, sizeof *intervals, by_start_longest_first);
        compare_meters(intervals, count, sums);
        for (size_t i = 0; i < count; i++)
            counted_until[i] = intervals[i].start_s;
        sweep(&heap, count, counted_until, sink, sums);
        for (size_t i = 0; i < count; i++)
            cut(sink, &intervals[i], counted_until[i], intervals[i].end_s);
    }
    free(heap.items);
    free(counted_until);
    return good;
}

#include "analysis/fit/ticks.h"

#include "common/base/common.h"

#include <stdlib.h>

/* Labelled time may fall short of a span by this share, since the stretches' shares are rounded. */
#define LABELLED_SLACK 1e-3

/* Even on a regular meter, the timing of our reads scatters the least offsets by this much. */
#define REGULAR_SCATTER_S 1e-3

/* A meter counts as irregular if it skips an update in more than this share of its ticks. */
#define IRREGULAR_SKIP_SHARE 0.08

/* A tick follows a stale reading if its power is this many times that which 98% of the ticks stay under. */
#define STALE_POWER_RATIO 1.5
#define USUAL_TICKS_SHARE 0.98

enum { BLOCK_TICKS = 20, PEAK_TICKS = 3, PLACING_SEGMENTS = 6 };

static double meter_length(const struct tick *tick)
{
    return tick->meter_end_s - tick->meter_start_s;
}

static void set_statistics(struct ticks *ticks)
{
    const struct tick *end = ticks->list + ticks->count;
    double joules = 0, seconds = 0, squares = 0, most_w = 0;
    bool are_whole = true;
    for (const struct tick *tick = ticks->list; tick < end; tick++) {
        joules += tick->joules;
        seconds += meter_length(tick);
        squares += meter_length(tick) * meter_length(tick);
        are_whole &= fabs(tick->joules - round(tick->joules)) < 1e-6;
    }
    ticks->mean_w = joules / seconds;
    ticks->typical_s = squares / seconds;
    /* The peak is taken over a few ticks, since a single misdated tick can seem to have any power. */
    for (const struct tick *first = ticks->list; first + PEAK_TICKS <= end; first++) {
        joules = seconds = 0;
        for (const struct tick *tick = first; tick < first + PEAK_TICKS; tick++) {
            joules += tick->joules;
            seconds += meter_length(tick);
        }
        most_w = fmax(most_w, seconds > ticks->typical_s ? joules / seconds : 0);
    }
    ticks->scale_w = (ticks->mean_w + fmax(ticks->mean_w, most_w)) / 2;
    ticks->rounding = are_whole ? 1.0 / 12 : 0;
}

static int by_falling_value(const void *a, const void *b)
{
    return compare_descending(*(const double *)a, *(const double *)b);
}

/* Infinity if there is no memory to find it. */
static double usual_peak_watts(const struct ticks *ticks)
{
    double *watts = ticks->count > 0 ? calloc(ticks->count, sizeof *watts) : NULL;
    if (!watts)
        return INFINITY;
    for (size_t i = 0; i < ticks->count; i++)
        watts[i] = ticks->list[i].joules / meter_length(&ticks->list[i]);
    qsort(watts, ticks->count, sizeof *watts, by_falling_value);
    const double peak_w = watts[(size_t)((1 - USUAL_TICKS_SHARE) * (double)ticks->count)];
    free(watts);
    return peak_w;
}

void ticks_drop_stale_readings(struct ticks *ticks)
{
    const double limit_w = STALE_POWER_RATIO * usual_peak_watts(ticks);
    size_t kept = 0;
    for (const struct tick *tick = ticks->list; tick < ticks->list + ticks->count; tick++) {
        struct tick *last = kept > 0 ? &ticks->list[kept - 1] : NULL;
        if (last && last->dated_end_s == tick->dated_start_s && last->stale_s == 0 && limit_w > 0 &&
            tick->joules > limit_w * meter_length(tick)) {
            last->stale_s = last->dated_end_s;
            last->stale_j = last->joules;
            last->joules += tick->joules;
            last->dated_end_s = tick->dated_end_s;
            last->meter_end_s = tick->meter_end_s;
            last->end_s = tick->end_s;
        } else {
            ticks->list[kept++] = *tick;
        }
    }
    ticks->count = kept;
    set_statistics(ticks);
}

void ticks_keep_labelled(struct ticks *ticks, const struct label_visits *labelled, double least_delay_s,
                         double most_delay_s)
{
    size_t kept = 0, hint = 0;
    for (const struct tick *tick = ticks->list; tick < ticks->list + ticks->count; tick++) {
        const double from_s = tick->dated_start_s - most_delay_s, until_s = tick->dated_end_s - least_delay_s;
        if (meter_length(tick) > 0 && tick->dated_end_s > tick->dated_start_s &&
            label_visits_seconds(labelled, from_s, until_s, &hint) > (until_s - from_s) * (1 - LABELLED_SLACK))
            ticks->list[kept++] = *tick;
    }
    ticks->count = kept;
    set_statistics(ticks);
}

void ticks_thin(struct ticks *few, const struct ticks *ticks, size_t most)
{
    struct tick *list = few->list;
    const size_t stride = (ticks->count + most - 1) / most;
    *few = *ticks;
    few->list = list;
    few->count = 0;
    for (size_t i = 0; i < ticks->count; i++)
        if (i / BLOCK_TICKS % stride == 0)
            list[few->count++] = ticks->list[i];
}

/* How far a tick's date is after its stamp. */
static double offset_of(const struct tick *tick)
{
    return tick->dated_end_s - tick->meter_end_s;
}

/* Updates are never dated too early, so the least offset is the nearest to the true offset of the meter's clock. */
static const struct tick *least_offset_tick(const struct tick *first, const struct tick *end)
{
    const struct tick *least = first;
    for (const struct tick *tick = first; tick < end; tick++)
        if (offset_of(tick) < offset_of(least))
            least = tick;
    return least;
}

size_t ticks_list_timebases(const struct ticks *ticks, struct timebase *timebases)
{
    const struct tick *first = ticks->list, *end = first + ticks->count;
    const struct tick *early = least_offset_tick(first + ticks->count / 8, first + ticks->count * 3 / 8);
    const struct tick *late = least_offset_tick(end - 1 - ticks->count / 4, end);
    timebases[0] = (struct timebase){.offset_s = offset_of(least_offset_tick(first, end))};
    const double change_s = offset_of(late) - offset_of(early);
    if (late->dated_end_s - early->dated_end_s < 10 || fabs(change_s) < 2e-4)
        return 1;
    const double drift = change_s / (late->meter_end_s - early->meter_end_s);
    timebases[1] = (struct timebase){.offset_s = late->dated_end_s - late->meter_end_s * (1 + drift), .drift = drift};
    timebases[2] = (struct timebase){.is_dated = true};
    return MOST_TIMEBASES;
}

void ticks_place(struct ticks *ticks, const struct timebase *timebase)
{
    const double rate = 1 + timebase->drift;
    for (struct tick *tick = ticks->list; tick < ticks->list + ticks->count; tick++) {
        tick->start_s = timebase->is_dated ? tick->dated_start_s : tick->meter_start_s * rate + timebase->offset_s;
        tick->end_s = timebase->is_dated ? tick->dated_end_s : tick->meter_end_s * rate + timebase->offset_s;
    }
}

static bool has_many_skips(const struct ticks *ticks, double nominal_tick_s)
{
    size_t skips = 0;
    for (const struct tick *tick = ticks->list; tick < ticks->list + ticks->count; tick++)
        skips += meter_length(tick) > 1.25 * nominal_tick_s;
    return (double)skips > IRREGULAR_SKIP_SHARE * (double)ticks->count;
}

double ticks_placing_error(const struct ticks *ticks, double nominal_tick_s)
{
    double sum_s = 0, least_s = INFINITY;
    for (size_t segment = 0; segment < PLACING_SEGMENTS; segment++) {
        double offset_s = INFINITY;
        for (size_t i = ticks->count * segment / PLACING_SEGMENTS; i < ticks->count * (segment + 1) / PLACING_SEGMENTS;
             i++)
            offset_s = fmin(offset_s, ticks->list[i].dated_end_s - ticks->list[i].end_s);
        sum_s += offset_s;
        least_s = fmin(least_s, offset_s);
    }
    /* On an irregular meter, the updates' ages and our reads both spread over about a tick. The youngest of n updates
     * is then about tick / sqrt(n) old. */
    const double irregular_s = has_many_skips(ticks, nominal_tick_s) ? nominal_tick_s / sqrt((double)ticks->count) : 0;
    /* The age of the youngest update of all is about the mean by which the youngest of each segment is older. */
    return fmax(irregular_s, sum_s / PLACING_SEGMENTS - least_s - REGULAR_SCATTER_S);
}

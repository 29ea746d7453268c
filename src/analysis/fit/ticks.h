/* One sensor's ticks: the energy from each of its updates to the next, and when that was. */
#ifndef ANALYSIS_FIT_TICKS_H
#define ANALYSIS_FIT_TICKS_H

#include "analysis/fit/visits.h"

struct tick {
    double dated_start_s, dated_end_s; /* as the run's direct figures have it */
    double meter_start_s, meter_end_s; /* as far apart as the meter's stamps */
    double start_s, end_s;             /* where the fit takes it to be, before the delay: see ticks_place */
    double joules, weight;
};

struct ticks {
    struct tick *list; /* in order */
    size_t count;

    /* Set by ticks_keep_known. */
    double mean_w, typical_s;
    double scale_w;  /* the size of the powers that are to be expected */
    double rounding; /* the variance that whole joules give one reading */
};

static inline bool tick_follows(const struct ticks *ticks, size_t i)
{
    return i > 0 && ticks->list[i].dated_start_s == ticks->list[i - 1].dated_end_s;
}

static inline bool ticks_are_stamped(const struct ticks *ticks)
{
    return ticks->list[ticks->count - 1].dated_end_s != ticks->list[ticks->count - 1].meter_end_s;
}

/* Keeps the ticks for which `known` says what the node was doing, at any delay between the two. */
void ticks_keep_known(struct ticks *ticks, const struct label_visits *known, double least_delay_s, double most_delay_s);

/* Copies up to about `most` ticks, in runs that are spread over the whole. `few` has room for twice as many. */
void ticks_thin(struct ticks *few, const struct ticks *ticks, size_t most);

/* A way to place ticks in time: the meter's stamps, moved by offset + drift * time, or else the run's own dates. */
struct timebase {
    bool is_dated;
    double offset_s, drift;
};

enum { MOST_TIMEBASES = 3 };

/* Returns how many are worth trying. The first, plain stamps, is the sharpest unless the meter's clock drifts. */
size_t ticks_list_timebases(const struct ticks *ticks, struct timebase *timebases);
void ticks_place(struct ticks *ticks, const struct timebase *timebase);

/* After they are placed: how much later than the truth that may have put them, because values come raggedly and even
 * the youngest was not fresh. */
double ticks_placing_error(const struct ticks *ticks, double nominal_tick_s);

#endif

/* One sensor's ticks: the energy from each of its updates to the next, and when that was.
 *
 * An update has two times. Its date is the agent's estimate, on the node's clock. Its stamp is the meter's own time,
 * which is more exact but has an unknown offset. For a meter without stamps, the two are equal. */
#ifndef ANALYSIS_FIT_TICKS_H
#define ANALYSIS_FIT_TICKS_H

#include "analysis/fit/visits.h"

struct tick {
    double dated_start_s, dated_end_s; /* the dates, which the direct energies use */
    double meter_start_s, meter_end_s; /* the stamps */
    double start_s, end_s;             /* the times that the fit uses, before the delay: see ticks_place */
    double joules;
    double stale_s, stale_j; /* the date of a dropped reading inside it, and the energy up to that; else 0 */
    double weight;           /* how many of the run's ticks this one stands for */
};

struct ticks {
    struct tick *list; /* in order of time */
    size_t count;

    /* Set by ticks_keep_labelled. */
    double mean_w;
    double typical_s; /* the mean length of a tick, weighted by length */
    double scale_w;   /* halfway between the mean and the peak power; the unit of the ridge's coefficients */
    double rounding;  /* the variance of one reading if the meter gives whole joules; otherwise 0 */
};

/* Whether tick `i` starts where the previous tick ends, so that the two share a reading. */
static inline bool tick_follows(const struct ticks *ticks, size_t i)
{
    return i > 0 && ticks->list[i].dated_start_s == ticks->list[i - 1].dated_end_s;
}

/* Whether the meter has stamps of its own. There must be at least one tick. */
static inline bool ticks_are_stamped(const struct ticks *ticks)
{
    return ticks->list[ticks->count - 1].dated_end_s != ticks->list[ticks->count - 1].meter_end_s;
}

/* Keeps only the ticks that the visits in `labelled` cover at every delay in the range, and sets the statistics
 * above. */
void ticks_keep_labelled(struct ticks *ticks, const struct label_visits *labelled, double least_delay_s,
                         double most_delay_s);

/* Joins the two ticks around each reading that seems stale. Such a reading moves energy from one tick into the next,
 * and one such error can outweigh all the other ticks. The two together are right either way, so a real burst of power
 * loses only some detail. */
void ticks_drop_stale_readings(struct ticks *ticks);

/* Copies about `most` ticks or fewer, in blocks that are spread over the whole list. The caller gives `few` a list with
 * room for twice `most`. */
void ticks_thin(struct ticks *few, const struct ticks *ticks, size_t most);

/* A way to place ticks in time: at stamp * (1 + drift) + offset, or at their dates if `is_dated`. */
struct timebase {
    bool is_dated;
    double offset_s, drift;
};

enum { MOST_TIMEBASES = 3 };

/* Lists the timebases that are worth trying, and returns their number. The first is the stamps without drift, which is
 * the most exact unless the meter's clock drifts. */
size_t ticks_list_timebases(const struct ticks *ticks, struct timebase *timebases);

/* Sets each tick's start_s and end_s. */
void ticks_place(struct ticks *ticks, const struct timebase *timebase);

/* How much too late ticks_place may have put the ticks. Stamps are aligned by the update that was read soonest, and if
 * updates arrive irregularly, even that update was already old. */
double ticks_placing_error(const struct ticks *ticks, double nominal_tick_s);

#endif

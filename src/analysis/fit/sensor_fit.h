/* Each label's energy on one sensor, with an interval that allows for what is not known of the meter's delay.
 *
 * The ticks alone can't tell the meter's delay from a lag, by which the real power trails the labels, nor from many
 * shapes of phases. So a known delay is only refined, and an unknown delay gives the union of the intervals at every
 * delay that fits. */
#ifndef ANALYSIS_FIT_SENSOR_FIT_H
#define ANALYSIS_FIT_SENSOR_FIT_H

#include "analysis/fit/regression.h"

/* Without a known delay, the lag is taken to be no more than this. */
#define ASSUMED_LAG_S 0.010

/* No meter that was not calibrated is taken to be later than this many of its ticks. */
#define MOST_DELAY_TICKS 2.5

enum delay_state {
    DELAY_NEGLIGIBLE, /* the meter is so fast that its delay needs no calibration */
    DELAY_KNOWN,
    DELAY_UNKNOWN,
    DELAY_DOUBTED, /* a delay was given, but the ticks fit another far better */
};

enum { PLAN_TIMINGS = 9 };

/* What the first sensor of a source has shown of its delay, which spares the source's other sensors the search. Starts
 * as zeros. */
struct delay_plan {
    bool is_made;
    enum delay_state state;
    struct timing best;
    double placing_s;        /* of the best delay: what comes from placing the ticks, and is not the meter's own */
    double lag_s;            /* the greatest lag that the intervals allow for */
    double spread_s;         /* how far to each side of the best delay later sensors are solved */
    double likeliest_blur_s; /* even if it is not likely enough to be in `best` */
    struct timing timings[PLAN_TIMINGS]; /* for an unknown delay: the timings that gave the intervals' ends */
    size_t count;                        /* of `timings` */
};

struct sensor_problem {
    const struct shapes *shapes;
    const struct label_visits *labelled; /* the visits of all labels together */
    struct ticks *ticks;                 /* the fit removes the unusable ticks, and places the rest */
    double nominal_tick_s;
    double delay_s, delay_error_s; /* NaN if unknown */
    bool is_delay_certain;         /* so it is never doubted */
    bool is_plan_refined;          /* the plan was refined on this node, so this sensor need not refine it */
};

struct label_energy {
    double direct_j, fitted_j;
    double variance;         /* of noise, which is independent between sensors and nodes */
    double below_j, above_j; /* the 95% errors that are not independent, on each side */
};

struct sensor_fit {
    struct label_energy energies[FIT_LABELS];
    double misfit; /* see regression_misfit */
};

/* Fills in `fit`, and makes the plan or refines it. False if there are too few usable ticks, the algebra fails, or
 * memory runs out. */
bool sensor_fit_run(const struct sensor_problem *problem, struct delay_plan *plan, struct sensor_fit *fit);

#endif

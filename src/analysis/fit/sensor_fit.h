/* Each label's energy on one sensor, with an interval that allows for what is not known of the meter's delay.
 *
 * The ticks alone can't tell that delay from power that trails the labels, nor from many shapes of phases. So a known
 * delay is only refined, and an unknown one gives the union of the intervals at every delay that fits. */
#ifndef ANALYSIS_FIT_SENSOR_FIT_H
#define ANALYSIS_FIT_SENSOR_FIT_H

#include "analysis/fit/regression.h"

/* Without a known delay, power is taken to trail the labels by no more than this. */
#define ASSUMED_LAG_S 0.010

/* No meter that was not calibrated is taken to be later than this many of its ticks. */
#define MOST_DELAY_TICKS 2.5

enum delay_state {
    DELAY_NEGLIGIBLE, /* the meter is so fast that its delay needs no calibration */
    DELAY_KNOWN,
    DELAY_UNKNOWN,
    DELAY_DOUBTED, /* it was known, but the ticks fit another far better */
};

enum { PLAN_TIMINGS = 9 };

/* What one sensor has shown of its source's delay, which spares the source's other sensors the search. */
struct delay_plan {
    bool is_made;
    enum delay_state state;
    struct timing best;
    double lag_s, spread_s;
    double likeliest_blur_s;             /* also where it is not likely enough for `best` */
    struct timing timings[PLAN_TIMINGS]; /* if unknown: those at which the intervals reach furthest */
    size_t count;
};

struct sensor_problem {
    const struct shapes *shapes;
    const struct label_visits *known; /* of all labels together */
    struct ticks *ticks;              /* those that can't be used are removed */
    double nominal_tick_s;
    double delay_s, delay_error_s; /* NaN if unknown */
    bool follows_plan;             /* the plan is from this very node, so the sensor need not refine it */
};

struct label_energy {
    double direct_j, fitted_j;
    double variance;         /* of noise, which is independent between sensors and nodes */
    double below_j, above_j; /* how far the errors that are not independent reach, at 95% */
};

struct sensor_fit {
    struct label_energy energies[FIT_LABELS];
    double misfit; /* see regression_misfit */
};

/* Makes the plan, or refines one that is made. False if the ticks give nothing to go on. */
bool sensor_fit_run(const struct sensor_problem *problem, struct delay_plan *plan, struct sensor_fit *fit);

#endif

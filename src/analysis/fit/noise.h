/* What the labels don't explain of a tick's energy. It has three parts:
 *
 *     an error in each reading, from rounding or misdating, which one tick gains and the next loses;
 *     noise of each tick's own;
 *     a power that wanders over some seconds.
 *
 * A Kalman filter turns the ticks into rows whose errors are independent and of one size. */
#ifndef ANALYSIS_FIT_NOISE_H
#define ANALYSIS_FIT_NOISE_H

#include "analysis/fit/ticks.h"

/* Shares of a typical tick's variance. The two readings have what `own` leaves of 1, and `wander` comes on top. */
struct noise {
    double own, wander;
};

#define USUAL_NOISE ((struct noise){.own = 0.45, .wander = 0.03})

/* The filter at one tick. */
struct noise_step {
    double kept_wander, kept_reading; /* from the tick before */
    double length;                    /* over the typical one */
    double wander_gain, reading_gain, scale;
};

/* Fills in a step for each tick. Returns the logarithm of the determinant of the ticks' covariance. */
double noise_plan(struct noise noise, const struct ticks *ticks, struct noise_step *steps);

/* Filters one tick's values in place. `wander` and `reading` have a state for each value, and start as zeros. */
static inline void noise_filter(const struct noise_step *step, size_t count, double *restrict values,
                                double *restrict wander, double *restrict reading)
{
    for (size_t i = 0; i < count; i++) {
        const double expected = step->kept_wander * wander[i];
        const double surprise = values[i] - step->length * expected + step->kept_reading * reading[i];
        wander[i] = expected + step->wander_gain * surprise;
        reading[i] = step->reading_gain * surprise;
        values[i] = step->scale * surprise;
    }
}

/* The noise under which the ticks' residuals are likeliest. It overwrites `steps`. */
struct noise noise_choose(const struct ticks *ticks, const double *residuals, struct noise_step *steps);

#endif

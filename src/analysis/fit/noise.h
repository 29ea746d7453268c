/* The model of the noise: what the labels don't explain of a tick's energy. It has three terms:
 *
 *     an error in each reading, from rounding or misdating, which one tick gains and the next loses;
 *     white noise, independent in each tick;
 *     a power that wanders over some seconds.
 *
 * A Kalman filter whitens the ticks: it turns them into rows whose errors are independent and of equal variance. */
#ifndef ANALYSIS_FIT_NOISE_H
#define ANALYSIS_FIT_NOISE_H

#include "analysis/fit/ticks.h"

/* Shares of a typical tick's variance. The tick's two readings have 1 - `white` between them, and `wander` comes on
 * top. */
struct noise {
    double white, wander;
};

#define USUAL_NOISE ((struct noise){.white = 0.45, .wander = 0.03})

/* The filter's coefficients at one tick. They don't depend on the values, so all columns share them. */
struct kalman_terms {
    double kept_wander, kept_reading; /* the share of each state that carries over from the previous tick */
    double length;                    /* of the tick, in typical ticks */
    double wander_gain, reading_gain;
    double scale; /* 1 over the innovation's standard deviation */
};

/* Fills in `terms` for each tick. Returns the logarithm of the determinant of the ticks' covariance. */
double noise_prepare_filter(struct noise noise, const struct ticks *ticks, struct kalman_terms *terms);

/* Whitens one tick's `count` values in place. `wander` and `reading` hold a state for each value, and start as
 * zeros. */
static inline void noise_filter(const struct kalman_terms *terms, size_t count, double *restrict values,
                                double *restrict wander, double *restrict reading)
{
    for (size_t i = 0; i < count; i++) {
        const double expected = terms->kept_wander * wander[i];
        const double innovation = values[i] - terms->length * expected + terms->kept_reading * reading[i];
        wander[i] = expected + terms->wander_gain * innovation;
        reading[i] = terms->reading_gain * innovation;
        values[i] = terms->scale * innovation;
    }
}

/* The noise, from a grid, under which the ticks' residuals are likeliest. `terms` is scratch space for each tick. */
struct noise noise_choose(const struct ticks *ticks, const double *residuals, struct kalman_terms *terms);

#endif

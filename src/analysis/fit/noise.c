#include "analysis/fit/noise.h"

#include "common/base/common.h"

/* The wandering power forgets its past in about this time. */
#define WANDER_S 5.0

double noise_prepare_filter(struct noise noise, const struct ticks *ticks, struct kalman_terms *terms)
{
    const double reading = (1 - noise.white) / 2;
    double wander_variance = 0, covariance = 0, reading_variance = 0, log_determinant = 0;
    for (size_t i = 0; i < ticks->count; i++) {
        const struct tick *tick = &ticks->list[i];
        const double length = (tick->meter_end_s - tick->meter_start_s) / ticks->typical_s;
        /* This is within 1% of the exponential for neighbours, and is cheaper. */
        const double kept = i == 0 ? 0 : 1 / (1 + fabs(tick->dated_end_s - tick[-1].dated_end_s) / WANDER_S);
        const bool follows = tick_follows(ticks, i);
        wander_variance = kept * kept * wander_variance + (1 - kept * kept) * noise.wander;
        covariance = follows ? kept * covariance : 0;
        reading_variance = follows ? reading_variance : reading;
        const double variance =
            length * (length * wander_variance - 2 * covariance) + reading_variance + reading + noise.white * length;
        const double wander_gain = (length * wander_variance - covariance) / variance,
                     reading_gain = reading / variance;
        terms[i] = (struct kalman_terms){.kept_wander = kept,
                                         .kept_reading = follows,
                                         .length = length,
                                         .wander_gain = wander_gain,
                                         .reading_gain = reading_gain,
                                         .scale = 1 / sqrt(variance)};
        wander_variance -= wander_gain * wander_gain * variance;
        covariance = -wander_gain * reading;
        reading_variance = reading - reading_gain * reading;
        log_determinant += log(variance);
    }
    return log_determinant;
}

/* -2 times the log likelihood, up to a constant, at the best scale for the noise. */
static double deviance_of(struct noise noise, const struct ticks *ticks, const double *residuals,
                          struct kalman_terms *terms)
{
    const double log_determinant = noise_prepare_filter(noise, ticks, terms);
    double wander = 0, reading = 0, squares = 0;
    for (size_t i = 0; i < ticks->count; i++) {
        double value = residuals[i];
        noise_filter(&terms[i], 1, &value, &wander, &reading);
        squares += value * value;
    }
    return log_determinant + (double)ticks->count * log(squares);
}

struct noise noise_choose(const struct ticks *ticks, const double *residuals, struct kalman_terms *terms)
{
    static const double whites[] = {0.98, 0.7, 0.45, 0.25, 0.12, 0.05, 0.015, 0.003};
    static const double wanders[] = {0.0003, 0.003, 0.03, 0.3, 3, 30};
    struct noise best = USUAL_NOISE;
    double least = INFINITY;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < COUNT_OF(wanders) + COUNT_OF(whites); i++) {
            struct noise trial = best;
            if (i < COUNT_OF(wanders))
                trial.wander = wanders[i];
            else
                trial.white = whites[i - COUNT_OF(wanders)];
            const double deviance = deviance_of(trial, ticks, residuals, terms);
            if (deviance < least) {
                least = deviance;
                best = trial;
            }
        }
    }
    return best;
}

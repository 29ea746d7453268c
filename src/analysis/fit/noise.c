#include "analysis/fit/noise.h"

#include "common/base/common.h"

/* The wandering power forgets its past in about this time. */
#define WANDER_S 5.0

double noise_plan(struct noise noise, const struct ticks *ticks, struct noise_step *steps)
{
    const double reading = (1 - noise.own) / 2;
    double of_wander = 0, of_both = 0, of_reading = 0, log_determinant = 0; /* the state's variances */
    for (size_t i = 0; i < ticks->count; i++) {
        const struct tick *tick = &ticks->list[i];
        const double length = (tick->meter_end_s - tick->meter_start_s) / ticks->typical_s;
        /* This is within 1% of the exponential for neighbours, and is cheaper. */
        const double kept = i == 0 ? 0 : 1 / (1 + fabs(tick->dated_end_s - tick[-1].dated_end_s) / WANDER_S);
        const bool follows = tick_follows(ticks, i);
        of_wander = kept * kept * of_wander + (1 - kept * kept) * noise.wander;
        of_both = follows ? kept * of_both : 0;
        of_reading = follows ? of_reading : reading;
        const double variance = length * (length * of_wander - 2 * of_both) + of_reading + reading + noise.own * length;
        const double wander_gain = (length * of_wander - of_both) / variance, reading_gain = reading / variance;
        steps[i] = (struct noise_step){.kept_wander = kept,
                                       .kept_reading = follows,
                                       .length = length,
                                       .wander_gain = wander_gain,
                                       .reading_gain = reading_gain,
                                       .scale = 1 / sqrt(variance)};
        of_wander -= wander_gain * wander_gain * variance;
        of_both = -wander_gain * reading;
        of_reading = reading - reading_gain * reading;
        log_determinant += log(variance);
    }
    return log_determinant;
}

/* Twice the negative logarithm of the likelihood. */
static double cost_of(struct noise noise, const struct ticks *ticks, const double *residuals, struct noise_step *steps)
{
    const double log_determinant = noise_plan(noise, ticks, steps);
    double wander = 0, reading = 0, squares = 0;
    for (size_t i = 0; i < ticks->count; i++) {
        double value = residuals[i];
        noise_filter(&steps[i], 1, &value, &wander, &reading);
        squares += value * value;
    }
    return log_determinant + (double)ticks->count * log(squares);
}

struct noise noise_choose(const struct ticks *ticks, const double *residuals, struct noise_step *steps)
{
    static const double owns[] = {0.98, 0.7, 0.45, 0.25, 0.12, 0.05, 0.015, 0.003};
    static const double wanders[] = {0.0003, 0.003, 0.03, 0.3, 3, 30};
    struct noise best = USUAL_NOISE;
    double least = INFINITY;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(wanders) + COUNT_OF(owns); i++) {
            struct noise trial = best;
            if (i < COUNT_OF(wanders))
                trial.wander = wanders[i];
            else
                trial.own = owns[i - COUNT_OF(wanders)];
            const double cost = cost_of(trial, ticks, residuals, steps);
            if (cost < least) {
                least = cost;
                best = trial;
            }
        }
    }
    return best;
}

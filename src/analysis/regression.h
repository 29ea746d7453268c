/* One sensor's energy in each of its ticks, explained by what the node was doing a delay earlier:
 *
 *     joules = level of the window * length + sum over labels of (seconds on the label * its extra power) + noise
 *
 * A level for each window takes up slow drift. The extra powers have a wide prior around 0, so that labels which the
 * ticks can't tell apart get the mean power and a wide interval, and never a wild value. */
#ifndef ANALYSIS_REGRESSION_H
#define ANALYSIS_REGRESSION_H

#include "analysis/presence.h"

#include <stdint.h>

enum { FIT_LABELS = 16, REGRESSION_COLUMNS = FIT_LABELS + 2 };

struct tick {
    double start_s, end_s;             /* as the run's direct figures date it */
    double meter_start_s, meter_end_s; /* as far apart as the meter's stamps */
    double joules, weight;
    int32_t window;
};

struct regression {
    size_t labels, count;
    const struct presence *presences;
    const struct tick *ticks;
    double prior_w, least_noise; /* a standard deviation, and a variance */

    struct regression_row {
        double start_s, end_s; /* where the fit takes the tick to be, before the delay */
        double dated_s[FIT_LABELS];
        double values[REGRESSION_COLUMNS];
        size_t hints[2][FIT_LABELS];
    } * rows;
};

struct solution {
    double delay_s;
    double extra_w[FIT_LABELS];
    double noise, freedom; /* the variance of a tick's energy, and the degrees of freedom behind it */
    double likelihood;     /* its logarithm, comparable between solutions for the same ticks */
};

struct label_energy {
    double direct_j, fitted_j;
    double variance;     /* of noise, which is independent between sensors and nodes */
    double systematic_j; /* a standard deviation that is not */
};

/* The first six members are the caller's to set. False if out of memory. */
bool regression_start(struct regression *regression);
void regression_end(struct regression *regression);

/* From one window in every `stride`. False if the algebra fails. */
bool regression_solve(struct regression *regression, double delay_s, size_t stride, struct solution *solution);

/* Each label's energy in the ticks, by a solution. */
void regression_energies(struct regression *regression, const struct solution *solution, double *fitted_j);

/* The same with its errors, for a delay that is known to within `step_s` and ticks that are misdated by `jitter_s`. */
bool regression_errors(struct regression *regression, const struct solution *solution, double step_s, double jitter_s,
                       struct label_energy *energies);

#endif

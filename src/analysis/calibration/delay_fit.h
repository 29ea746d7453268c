/* A meter's delay, from its updates under a load that was switched on and off at known times. */
#ifndef ANALYSIS_CALIBRATION_DELAY_FIT_H
#define ANALYSIS_CALIBRATION_DELAY_FIT_H

#include "common/tables/schema.h"

#define LOAD_STEP_S 1e-4

/* How long the load had been on, at each multiple of LOAD_STEP_S from time 0. Outside that time it is off. */
struct load_history {
    double *on_s;
    size_t count;
};

/* False if out of memory. The caller frees `on_s`. */
bool load_history_create(struct load_history *load, double seconds);

/* Adds a stretch in which a share of the load was on. Stretches come in any order, and then it is completed. */
void load_history_add(struct load_history *load, double start_s, double end_s, double share);
void load_history_complete(struct load_history *load);

/* Up to a time. */
double load_history_on_s(const struct load_history *load, double time_s);

/* The energy that a meter counted between two of its updates. */
struct meter_interval {
    double start_s, end_s, joules;
};

struct meter_intervals {
    struct meter_interval *list;
    size_t count;
    double dating_error_s; /* how far all of them together may be misplaced in time */
};

/* Places one sensor's updates in time as the phase fit does, joins those that are much under a tick apart, and leaves
 * out faults. False if out of memory. The caller frees `list`. */
bool meter_intervals_create(struct meter_intervals *intervals, const struct fit_update_row *updates, size_t count,
                            double tick_s);

/* The delay is NaN unless the outcome is DELAY_MEASURED. */
struct delay_fit {
    enum delay_outcome { DELAY_TOO_FEW_UPDATES, DELAY_NOT_MOVED, DELAY_UNCLEAR, DELAY_MEASURED } outcome;
    double delay_s, error_s; /* the error is a standard deviation */
    double step_w;           /* what the whole load adds to the meter's power; NaN if that can't be told */
};

/* It finds delays of up to a second. */
struct delay_fit delay_fit_sensor(const struct meter_intervals *intervals, const struct load_history *load);

/* One delay for sensors that share a meter. Its step is their largest. */
struct delay_fit delay_fit_combine(const struct delay_fit *fits, size_t count);

/* Allows for one more error, which may leave the delay unclear. */
void delay_fit_widen(struct delay_fit *fit, double error_s);

#endif

/* A meter's delay, from its updates under a load that was switched on and off at known times. */
#ifndef ANALYSIS_CALIBRATION_DELAY_FIT_H
#define ANALYSIS_CALIBRATION_DELAY_FIT_H

#include "common/tables/schema.h"

#define LOAD_GRID_S 1e-4

/* For how many seconds the load had been on, at each multiple of LOAD_GRID_S from time 0. Outside the history's time,
 * the load is off. */
struct load_history {
    double *on_s;
    size_t count;
};

/* False if out of memory. The caller frees `on_s`. */
bool load_history_create(struct load_history *load, double seconds);

/* Add each span of time in which a share of the load was on, in any order. Then call load_history_complete once. */
void load_history_add(struct load_history *load, double start_s, double end_s, double share);
void load_history_complete(struct load_history *load);

/* For how many seconds the load had been on by `time_s`. The history must be complete. */
double load_history_on_s(const struct load_history *load, double time_s);

/* The energy that a meter counted between two of its updates. */
struct meter_interval {
    double start_s, end_s, joules;
};

struct meter_intervals {
    struct meter_interval *list;
    size_t count;
    double dating_error_s; /* how far the whole list may be shifted in time */
};

/* Makes intervals of one sensor's updates, placed in time as the phase fit places them. Updates are skipped until an
 * interval is about a tick long, and 20 ms at least. Faults are left out. False if out of memory. The caller frees
 * `list`. */
bool meter_intervals_create(struct meter_intervals *intervals, const struct fit_update_row *updates, size_t count,
                            double tick_s);

/* The delay is NaN unless the outcome is DELAY_MEASURED. */
struct delay_fit {
    enum delay_outcome { DELAY_TOO_FEW_UPDATES, DELAY_NOT_MOVED, DELAY_UNCLEAR, DELAY_MEASURED } outcome;
    double delay_s, error_s; /* the error is a standard deviation */
    double added_w;          /* by the whole load, to the meter's power; NaN if that can't be told */
};

/* Finds delays of up to a second. */
struct delay_fit delay_fit_sensor(const struct meter_intervals *intervals, const struct load_history *load);

/* One delay for sensors that share a meter: the mean of those that were measured, weighted by their precision. Its
 * added_w is the largest of theirs. */
struct delay_fit delay_fit_combine(const struct delay_fit *fits, size_t count);

/* Adds an independent error. If the error becomes too large, the outcome becomes DELAY_UNCLEAR. */
void delay_fit_widen(struct delay_fit *fit, double error_s);

#endif

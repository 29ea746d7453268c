/* Amdahl's law for time, and for energy after Anger, Wilke and Yalamanchili. At p times the base run's size,
 *
 *     Tp / T1 = s + (1 - s) / p        Ep / E1 = (1 - e) / t + e,  where t = T1 / (p Tp)
 *
 * s is the serial share of the base run's time, and e the dynamic share of its energy. */
#ifndef ANALYSIS_COMPARISON_SCALING_H
#define ANALYSIS_COMPARISON_SCALING_H

#include "analysis/comparison/groups.h"

struct scaling_point {
    double size, time_s, energy_j;
};

struct scaling_law {
    struct scaling_point base;
    double serial_share;
    double dynamic_share; /* NaN if time scales so well that energy says nothing of it */
    double worst_error;   /* the greatest relative error of the law's energy at any point */
};

/* Fits both shares by least squares, and limits them to between 0 and 1. The first point is the base. Points with a NaN
 * are ignored. */
struct scaling_law scaling_fit(const struct scaling_point *points, size_t count);

/* Ep by the law, for a time that was measured or predicted. */
double scaling_energy(const struct scaling_law *law, double size, double time_s);

/* Tp and Ep by the law. */
struct scaling_point scaling_predict(const struct scaling_law *law, double size);

/* Groups by rising size. */
struct series {
    const struct group **groups;
    struct scaling_point *points; /* one for each group; series_fit sets their times and energies */
    size_t count;
    const char *unit; /* "cores", or "nodes" if only those vary */
};

/* Returns why the groups make no series, or NULL on success. The series points into `groups`, and must be freed either
 * way. */
const char *series_form(struct series *series, const struct groups *groups);
void series_free(struct series *series);

/* Sets the points to a phase's costs, or to the whole runs' if `name` is NULL, and fits the law to them. */
struct scaling_law series_fit(struct series *series, enum phase_kind kind, const char *name);

#endif

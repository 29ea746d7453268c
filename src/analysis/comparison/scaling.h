/* Amdahl's law for time, and for energy after Anger, Wilke and Yalamanchili. At p times the base run's size, on n times
 * its nodes,
 *
 *     Tp / T1 = s + (1 - s) / p        Ep / E1 = (1 - e) n Tp / T1 + e
 *
 * s is the serial share of the base run's time, and e the dynamic share of its energy. */
#ifndef ANALYSIS_COMPARISON_SCALING_H
#define ANALYSIS_COMPARISON_SCALING_H

#include "analysis/comparison/groups.h"

struct scaling_point {
    double size, nodes, time_s, energy_j;
};

/* A law that misses some point by more than this share is not used. */
#define WORST_FIT 0.10

struct scaling_law {
    struct scaling_point base, last;
    bool is_weak;         /* the time does not fall, so the work is taken to grow with the size, and no law is fitted */
    double serial_share;  /* NaN if the law for time does not fit */
    double dynamic_share; /* NaN if the law for energy does not fit, or the runs say nothing of it */
    double worst_time_error, worst_error; /* the greatest relative error of each law at any point */
};

/* Fits both shares by least squares, and limits them to between 0 and 1. The first point is the base. Points with a NaN
 * are ignored. */
struct scaling_law scaling_fit(const struct scaling_point *points, size_t count, bool is_weak);

/* Whether no run takes much less time than the first. */
bool scaling_is_weak(const struct scaling_point *points, size_t count);

/* Ep by the law, for a point whose time was measured or predicted. */
double scaling_energy(const struct scaling_law *law, const struct scaling_point *point);

/* Tp and Ep by the law. The nodes grow with the size, unless all the runs had the same number. */
struct scaling_point scaling_predict(const struct scaling_law *law, double size);

/* 1 if a point's time is ideal: 1 / p of the base's, or in weak scaling the same as the base's. */
double scaling_efficiency(const struct scaling_law *law, const struct scaling_point *point);

/* The energy of a unit of work at a point, over that at the base. */
double scaling_relative_energy(const struct scaling_law *law, const struct scaling_point *point);

/* Groups by rising size. */
struct series {
    const struct group **groups;
    struct scaling_point *points; /* one for each group; series_fit sets their times and energies */
    size_t count;
    bool is_weak;
    const char *unit; /* "cores", or "nodes" if only those vary */
};

/* Returns why the groups make no series, or NULL on success. The series points into `groups`, and must be freed either
 * way. */
const char *series_form(struct series *series, const struct groups *groups);
void series_free(struct series *series);

/* Sets the points to a phase's costs, or to the whole runs' if `name` is NULL, and fits the law to them. */
struct scaling_law series_fit(struct series *series, enum phase_kind kind, const char *name);

#endif

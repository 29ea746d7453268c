/* The energy of each phase or region path over the job: its direct figure, corrected by the fit, with an interval. */
#ifndef ANALYSIS_ESTIMATE_H
#define ANALYSIS_ESTIMATE_H

#include "tables/schema.h"

#define NORMAL_95 1.96

enum method { METHOD_DIRECT, METHOD_FIT, METHOD_UNRESOLVED };

struct estimate {
    double energy_j[FIGURE_COUNT];
    double error_j;       /* the standard error of the total */
    double low_j, high_j; /* hold the total with 95% confidence */
    enum method method;
};

/* One of the pieces that make up the whole run. */
struct estimand {
    int32_t kind, label; /* as in /fit_stretches */
    const double *direct_j;
    double length_s; /* of one stretch of it, on average */
    struct estimate *estimate;
};

struct evidence {
    struct fit_update_row *updates;
    struct fit_stretch_row *stretches;
    const struct sensor_row *sensors;
    size_t update_count, stretch_count, sensor_count;
    int nodes;
    double time_s;
    double gap_j; /* about what was used while meters had gaps, and is missing or was counted late */
};

/* Fills in the estimates, which add up to what the direct figures do. Returns the meter's delay, or NaN. */
double estimate_energies(const struct evidence *evidence, enum subject subject, struct estimand *estimands,
                         size_t count);

/* Errors are added as if they all went one way. The method is that of the piece with most energy. */
void estimate_add(struct estimate *sum, const struct estimate *piece);

/* For a sum of some of the pieces: the others make up the rest of the whole, so their intervals bound it too. */
void estimate_narrow(struct estimate *part, const struct estimate *whole, const struct evidence *evidence);

/* Allows for energy that may have been put in the wrong piece. */
void estimate_widen(struct estimate *estimate, double joules);

const char *method_name(enum method method);

#endif

/* The energy of each phase, region path or function over the job: its direct figure, corrected by the fit, with an
 * interval. */
#ifndef ANALYSIS_FIT_ESTIMATE_H
#define ANALYSIS_FIT_ESTIMATE_H

#include "common/tables/schema.h"

enum method { METHOD_DIRECT, METHOD_FIT, METHOD_UNRESOLVED };

struct estimate {
    double energy_j[COMPONENT_COUNT];
    double low_j[COMPONENT_COUNT], high_j[COMPONENT_COUNT]; /* hold it with 95% confidence */
    enum method method;
    bool is_fitted; /* its method, but for a wide interval, is the fit */
};

#define NO_ESTIMATE                                                                                                    \
    {                                                                                                                  \
        .energy_j = {NAN, NAN, NAN, NAN}, .low_j = {NAN, NAN, NAN, NAN}, .high_j = { NAN, NAN, NAN, NAN }              \
    }

/* One of the pieces that make up the whole run. */
struct estimand {
    int32_t kind, label; /* as in /fit_stretches */
    const double *direct_j;
    double length_s; /* of one stretch of it, on average. A function's is found from the windows */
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

/* What the fit found out about the total's meters. Of several, it tells of the one whose delay is least certain. */
struct fit_notes {
    enum fit_delay { FIT_DELAY_NONE, FIT_DELAY_KNOWN, FIT_DELAY_UNKNOWN, FIT_DELAY_DOUBTED } delay;
    double delay_s, given_delay_s; /* the first fits best */
    const char *source;            /* in the evidence's sensors */
    bool is_used;                  /* to tell notable pieces apart */
    double misfit;                 /* unexplained power as a share of the mean, if the model explains little; or 0 */
};

#define NO_FIT_NOTES ((struct fit_notes){.delay_s = NAN, .given_delay_s = NAN})

/* Fills in the estimates, which add up to what the direct figures do. It reorders the estimands. */
struct fit_notes estimate_energies(const struct evidence *evidence, enum subject subject, struct estimand *estimands,
                                   size_t count);

/* How far the energy of the whole run may be off at 95%, as a share, because a late meter has it start and end at the
 * wrong moments. */
double estimate_edge_share(const struct evidence *evidence);

/* Errors are added as if they all went one way. The method is that of the piece with most energy. */
void estimate_add(struct estimate *sum, const struct estimate *piece);

/* For a sum of some of the pieces: the others make up the rest of the whole, so their intervals bound it too. */
void estimate_narrow(struct estimate *part, const struct estimate *whole, double edge_share);

/* Allows for energy that may have been put in the wrong piece. */
void estimate_widen(struct estimate *estimate, double joules);

const char *method_name(enum method method);

#endif

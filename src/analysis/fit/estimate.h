/* The entry to the fit. Gives each phase (substep, region path, function or call path) its energy over the job: the
 * direct energy, corrected by the fit, with a 95% interval. */
#ifndef ANALYSIS_FIT_ESTIMATE_H
#define ANALYSIS_FIT_ESTIMATE_H

#include "common/tables/schema.h"

/* METHOD_UNRESOLVED means that the interval is too wide to tell phases apart, however the energy was found. */
enum method { METHOD_DIRECT, METHOD_FIT, METHOD_UNRESOLVED };

struct estimate {
    double energy_j[COMPONENT_COUNT];
    double low_j[COMPONENT_COUNT], high_j[COMPONENT_COUNT]; /* the 95% interval */
    enum method method;
    bool is_fitted; /* the energy comes from the fit, even if the method is METHOD_UNRESOLVED */
};

#define NO_ESTIMATE                                                                                                    \
    {                                                                                                                  \
        .energy_j = {NAN, NAN, NAN, NAN}, .low_j = {NAN, NAN, NAN, NAN}, .high_j = { NAN, NAN, NAN, NAN }              \
    }

/* A phase whose energy is to be estimated. The estimands of one subject make up the whole run. */
struct estimand {
    int32_t kind, label;       /* as in /fit_stretches */
    const double *direct_j;    /* for each component */
    double length_s;           /* of one visit, on average. For what is sampled, estimate_energies sets it */
    struct estimate *estimate; /* where the result goes */
};

/* What the fit needs of a run's file. It owns none of the tables. */
struct fit_input {
    struct fit_update_row *updates; /* those of one node and subject are together, window by window */
    struct fit_stretch_row *stretches;
    const struct sensor_row *sensors;
    size_t update_count, stretch_count, sensor_count;
    int nodes;     /* in the job, with or without windows */
    double time_s; /* of the whole run */
    double gap_j;  /* the most energy that may be missing or counted late, because meters had gaps */
    double late_j; /* the part of that which a meter missed before it failed a check, in rows that have no flag */
};

/* What the fit found out about the total's meters. Of several meters, it describes the one whose delay is least
 * certain. */
struct fit_notes {
    enum fit_delay { FIT_DELAY_NONE, FIT_DELAY_KNOWN, FIT_DELAY_UNKNOWN, FIT_DELAY_DOUBTED } delay;
    double delay_s, given_delay_s; /* the delay that fits best, and the sensor's own or NaN */
    const char *source;            /* points into the input's sensors */
    bool is_used;                  /* the fit told notable phases apart */
    double misfit;                 /* see regression_misfit */
    double tick_s;                 /* the time between the readings of the slowest meter */
};

#define NO_FIT_NOTES ((struct fit_notes){.delay_s = NAN, .given_delay_s = NAN})

/* Fills in the estimates, whose sum is that of the direct energies, and sorts the estimands by falling energy. It can't
 * fail: where nothing can be fitted, a phase gets its direct energy with a wider interval. */
struct fit_notes estimate_energies(const struct fit_input *input, enum subject subject, struct estimand *estimands,
                                   size_t count);

/* The 95% relative error of the whole run's energy, which comes from a late meter shifting the run's start and end. */
double estimate_edge_share(const struct fit_input *input);

/* Adds `term` to `sum`, which may start as NO_ESTIMATE. Errors are added as if they all went one way. The sum takes the
 * term's method if the term has more energy than the sum so far. */
void estimate_add(struct estimate *sum, const struct estimate *term);

/* Narrows the interval of `subset`, a sum of some of the phases in `whole`. The other phases make up the rest of the
 * whole, so their intervals bound the subset too. */
void estimate_narrow(struct estimate *subset, const struct estimate *whole, double edge_share);

/* Sampled code that runs for `length_s` at a time, with its direct energies and those of the whole run. */
struct sampled_visits {
    double direct_j[COMPONENT_COUNT];
    const double *whole_j;
    double length_s, tick_s; /* the tick is that of struct fit_notes */
};

/* Narrows the interval of such code to what the direct energy allows: only the ends of visits can be misplaced. */
void estimate_narrow_by_visits(struct estimate *estimate, const struct fit_input *input,
                               const struct sampled_visits *visits);

/* Widens the interval by `joules` on each side, for energy that may have been put in the wrong phase. */
void estimate_widen(struct estimate *estimate, double joules);

/* Raises only the top of the interval, for energy that may belong to the phase and was given to another. */
void estimate_raise_high(struct estimate *estimate, double joules);

const char *method_name(enum method method);

#endif

/* Fits each sensor that has windows in the file on its own, and adds up the results over sensors and nodes. */
#ifndef ANALYSIS_FIT_POOL_H
#define ANALYSIS_FIT_POOL_H

#include "analysis/fit/node_sample.h"
#include "analysis/fit/sensor_fit.h"

/* One component, or the total, over the nodes that have windows. */
struct pooled_component {
    struct label_energy energies[FIT_LABELS];
    double node_error[FIT_LABELS]; /* the relative standard error that comes from having only some of the nodes */
    double fitted_j, unfitted_j;   /* the run's energy on the sensors whose fit worked, and on the others */
    double averaged_j, average_s;  /* of fitted_j, that on sensors of averaged power; their longest average */
};

struct pooled {
    struct pooled_component components[COMPONENT_COUNT];
    double visit_s[FIT_LABELS];        /* the mean length of each label's visits; 0 if it has none */
    double distinct_share[FIT_LABELS]; /* see struct shape */
    double tick_s;                     /* the longest among the total's sensors; 0 if none was fitted */
    struct fit_notes notes;
};

/* Fills in `pooled`. The estimands must be in order of falling energy. Without windows, or if memory runs out, nothing
 * is fitted and the sums are 0. */
void pool_fits(const struct fit_input *input, enum subject subject, const struct estimand *estimands, size_t count,
               struct pooled *pooled);

#endif

/* Fits every sensor that has windows in the file, each on its own, and adds up the results. */
#ifndef ANALYSIS_FIT_POOL_H
#define ANALYSIS_FIT_POOL_H

#include "analysis/fit/node_sample.h"
#include "analysis/fit/sensor_fit.h"

/* Of one figure, over the nodes that have windows. */
struct pooled_component {
    struct label_energy energies[FIT_LABELS];
    double node_error[FIT_LABELS]; /* a relative standard deviation, from having only some of the nodes */
    double fitted_j, unfitted_j;   /* the run's energy on the sensors whose fit worked, and on the others */
    double averaged_j, average_s;  /* on those of the first that give averaged power; the longest such average */
};

struct pooled {
    struct pooled_component components[COMPONENT_COUNT];
    double visit_s[FIT_LABELS];     /* each label's mean; 0 if it was never seen */
    double plain_share[FIT_LABELS]; /* see struct shape */
    double tick_s;                  /* the longest among the total's sensors; 0 if none was fitted */
    struct fit_notes notes;
};

/* The estimands come in order of falling energy. */
void pool_fits(const struct evidence *evidence, enum subject subject, const struct estimand *estimands, size_t count,
               struct pooled *pooled);

#endif

/* Fits every sensor that has windows in the file, each on its own, and adds up the results. */
#ifndef ANALYSIS_EVIDENCE_H
#define ANALYSIS_EVIDENCE_H

#include "analysis/estimate.h"
#include "analysis/fit.h"

/* The first estimands have a label each in the fit, and the rest share this one. */
enum { OTHER_LABELS = FIT_LABELS - 1 };

struct pooled {
    struct label_energy energies[FIGURE_COUNT][FIT_LABELS];
    double node_error[FIT_LABELS]; /* relative: from having only some of the nodes */
    double tick_s;                 /* the longest among the total's sensors; 0 if none was fitted */
    double delay_s;                /* of that sensor, or NaN */
};

void evidence_pool(const struct evidence *evidence, enum subject subject, const struct estimand *estimands,
                   size_t count, struct pooled *pooled);

#endif

/* Each label's energy on one sensor, with the meter's delay found from the data. */
#ifndef ANALYSIS_FIT_H
#define ANALYSIS_FIT_H

#include "analysis/regression.h"

struct fit_problem {
    size_t labels;
    const struct presence *presences;
    const struct presence *known; /* of all labels together */
    struct tick *ticks;           /* in order; those that can't be used are removed */
    size_t count;
    double nominal_tick_s;
    bool averages;     /* its energy is integrated from power readings */
    double shortest_s; /* the mean length of the shortest label that matters */
};

struct fit {
    struct label_energy energies[FIT_LABELS];
    double delay_s;
    double tick_s; /* typical */
};

/* False if the ticks give nothing to go on. */
bool fit_sensor(struct fit_problem *problem, struct fit *fit);

#endif

/* Looks for the delay at which a sensor's ticks fit best, from a sample of them. */
#ifndef ANALYSIS_FIT_DELAY_SEARCH_H
#define ANALYSIS_FIT_DELAY_SEARCH_H

#include "analysis/fit/regression.h"

enum { COARSE_DELAYS = 24, LEVEL_PEAKS = 4 };

struct delay_range {
    double least_s, most_s;
};

struct delay_search {
    /* An even grid, and then the delays at which levels alone fit best. Those find the narrow peaks of short phases. */
    double delays_s[COARSE_DELAYS + LEVEL_PEAKS], step_s;
    size_t count;
    double best_s;     /* of those */
    double shape_gain; /* the evidence that shapes add to levels alone, over all the ticks */
    struct timebase timebase;
};

/* False if memory runs out or the algebra fails. */
bool delay_search_run(struct delay_search *search, const struct shapes *shapes, const struct ticks *ticks,
                      struct delay_range range);

#endif

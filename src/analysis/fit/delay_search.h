/* Looks for the delay at which a sensor's ticks fit best. It uses a sample of the ticks, for speed. */
#ifndef ANALYSIS_FIT_DELAY_SEARCH_H
#define ANALYSIS_FIT_DELAY_SEARCH_H

#include "analysis/fit/regression.h"

enum { COARSE_DELAYS = 24, LEVEL_PEAKS = 4 };

struct delay_range {
    double least_s, most_s;
};

struct delay_search {
    /* The candidates: a grid of COARSE_DELAYS, `spacing_s` apart, and then the delays at which levels alone fit best.
     * The latter find the narrow peaks that short phases give the likelihood. */
    double delays_s[COARSE_DELAYS + LEVEL_PEAKS], spacing_s;
    size_t count;
    double best_s;            /* the likeliest candidate */
    double shape_log_ratio;   /* what shapes add to the log likelihood of levels alone, scaled to all the ticks */
    struct timebase timebase; /* under which levels alone fit best */
};

/* Fills in `search`. False if memory runs out, the algebra fails, or the likelihood has no peak. */
bool delay_search_run(struct delay_search *search, const struct shapes *shapes, const struct ticks *ticks,
                      struct delay_range range);

#endif

/* What a node was running during a slice, for the fit. However many threads it has, each bin keeps the sites of only a
 * few samples, which are drawn at random and stand for all. */
#ifndef AGENT_ATTRIBUTION_SITE_STRETCHES_H
#define AGENT_ATTRIBUTION_SITE_STRETCHES_H

#include "agent/attribution/occupancy.h"

enum { SITES_PER_BIN = 4 };

/* Starts as all zeros. */
struct site_stretches {
    struct drawn_site {
        uint32_t draw;  /* a random number; the highest are kept, in falling order; 0 for none */
        uint32_t label; /* a row of the sites plus 1, or the index of a call path */
    } bins[SLICE_BINS][SITES_PER_BIN];
};

/* Enters a sample in the draw of each bin between two times, which count from the slice's start. `number` seeds the
 * draw, and must be different for each sample. */
void site_stretches_add(struct site_stretches *stretches, uint64_t number, uint32_t label, int64_t from, int64_t until);

/* Calls `take` for each stretch in the first `bins` bins, and empties `stretches`. Bins in which no thread ran have
 * label 0. */
void site_stretches_drain(struct site_stretches *stretches, size_t bins,
                          void (*take)(const struct stretch *stretch, void *context), void *context);

#endif

/* Each label's share of a node during one slice of time, in bins of 262 us. */
#ifndef AGENT_ATTRIBUTION_OCCUPANCY_H
#define AGENT_ATTRIBUTION_OCCUPANCY_H

#include "common/base/common.h"
#include "common/shm/label_ring.h"
#include "common/tables/bins.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_ACTIVE_LABELS = 512 };

/* Consecutive bins in which a label has the same share of the node. */
struct stretch {
    uint16_t first, bins;
    uint32_t label;
    float share;
};

/* Starts as all zeros. Only the rows of active labels are ever touched. */
struct occupancy {
    uint16_t row_of[MAX_LABELS]; /* each label's row in `changes`, plus 1; 0 for none */
    uint16_t labels[MAX_ACTIVE_LABELS];
    size_t active;
    double changes[MAX_ACTIVE_LABELS][SLICE_BINS + 2]; /* of the share, from bin to bin */
};

/* Raises the share by `height` from `time` onward, in a row of changes from bin to bin. */
static inline void occupancy_add_change(double *changes, int64_t time, double height)
{
    bins_add_rise(changes, (size_t)(time / BIN_LENGTH), (double)(time % BIN_LENGTH) * (1.0 / BIN_LENGTH), height);
}

/* Gives a label `share` between two times, which count from the slice's start. Returns false, and adds nothing, if
 * too many labels are active or the label is 0, which gets whatever the others leave. */
bool occupancy_add(struct occupancy *occupancy, unsigned label, int64_t from, int64_t until, double share);

/* Moves the occupancy of one rank's threads into the node's. The threads divide `share` between them, however many
 * are in a region. */
void occupancy_fold(struct occupancy *node, struct occupancy *threads, double share);

/* Calls `take` for each stretch in the first `bins` bins, and empties the occupancy. Stretches come label by label,
 * with label 0 last, and in time order within a label. */
void occupancy_drain(struct occupancy *occupancy, size_t bins,
                     void (*take)(const struct stretch *stretch, void *context), void *context);

#endif

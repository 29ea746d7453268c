/* Each label's share of a node during one slice of time, in bins of 262 us. */
#ifndef AGENT_ATTRIBUTION_OCCUPANCY_H
#define AGENT_ATTRIBUTION_OCCUPANCY_H

#include "common/base/common.h"
#include "common/shm/label_ring.h"

#include <stdbool.h>
#include <stddef.h>

enum { BIN_BITS = 18, SLICE_BINS = 1024, MAX_ACTIVE_LABELS = 512 };

#define BIN_LENGTH (INT64_C(1) << BIN_BITS)
#define SLICE_LENGTH (SLICE_BINS * BIN_LENGTH)

/* Bins in a row in which a label has one share. */
struct stretch {
    uint16_t first, bins;
    uint32_t label;
    float share;
};

/* All zeros is an empty one. Only the rows of active labels are ever touched. */
struct occupancy {
    uint16_t row_of[MAX_LABELS]; /* plus 1 */
    uint16_t labels[MAX_ACTIVE_LABELS];
    size_t active;
    double changes[MAX_ACTIVE_LABELS][SLICE_BINS + 2]; /* of the share, from bin to bin */
};

/* Adds a step to a row of changes from bin to bin. */
static inline void occupancy_step(double *changes, int64_t time, double height)
{
    bins_add_rise(changes, (size_t)(time / BIN_LENGTH), (double)(time % BIN_LENGTH) * (1.0 / BIN_LENGTH), height);
}

/* Times are since the slice began. Label 0 is whatever the others leave, and is not added. False if there is no row. */
bool occupancy_add(struct occupancy *occupancy, unsigned label, int64_t from, int64_t until, double share);

/* Empties one rank's threads into the node. They have one share between them, however many are in a region. */
void occupancy_fold(struct occupancy *node, struct occupancy *threads, double share);

/* Empties it, label by label and in time order within each. */
void occupancy_drain(struct occupancy *occupancy, size_t bins,
                     void (*take)(const struct stretch *stretch, void *context), void *context);

#endif

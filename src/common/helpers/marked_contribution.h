/* A node's contribution to a row, with a hash of the mark that the node made there. Nodes' marks are paired by their
 * order alone, and the sum of the contributions shows whether all nodes made the same mark. */
#ifndef COMMON_HELPERS_MARKED_CONTRIBUTION_H
#define COMMON_HELPERS_MARKED_CONTRIBUTION_H

#include "common/shm/mark_log.h"
#include "common/tables/contribution.h"

struct marked_contribution {
    struct contribution contribution;
    /* The bits of the hash that are 1, and that are 0, on any node. Both are 0 if there was no mark. */
    uint32_t ones, zeros;
};

/* Sets the hash from the mark's step, substep and kind. */
static inline void marked_contribution_label(struct marked_contribution *marked, const struct mark *mark)
{
    const uint64_t labels =
        (uint64_t)mark->step * UINT64_C(0x9E3779B97F4A7C15) +
        ((uint64_t)(uint32_t)mark->substep << 3 | (uint32_t)mark->kind) * UINT64_C(0xBF58476D1CE4E5B9);
    marked->ones = (uint32_t)(labels >> 32);
    marked->zeros = ~marked->ones;
}

static inline void marked_contribution_add(struct marked_contribution *sum, const struct marked_contribution *more)
{
    contribution_add(&sum->contribution, &more->contribution);
    sum->ones |= more->ones;
    sum->zeros |= more->zeros;
}

/* Whether the nodes in the sum made different marks. */
static inline bool marked_contribution_is_mismatched(const struct marked_contribution *sum)
{
    return (sum->ones & sum->zeros) != 0;
}

#endif

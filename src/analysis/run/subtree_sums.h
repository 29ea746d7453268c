/* The energy of some nodes of the call tree together, with its interval. The nodes' own intervals are wide where each
 * runs only briefly, even if together they run for long. So the sum is also bounded by how often the samples enter and
 * leave those nodes. */
#ifndef ANALYSIS_RUN_SUBTREE_SUMS_H
#define ANALYSIS_RUN_SUBTREE_SUMS_H

#include "analysis/run/call_tree.h"

struct subtree_sums {
    const struct call_tree *tree;
    const struct fit_input *input;
    struct estimate whole;
    double whole_direct_j[COMPONENT_COUNT];
    double tick_s;
    struct share_change {
        int64_t bin;
        int32_t host, node; /* a row of /nodes, and a node of the tree */
        float change;
    } * changes; /* in order of host and time */
    size_t change_count;
};

/* The input's stretches must be labelled with nodes, and `notes` be those of their fit. False if memory runs out. */
bool subtree_sums_init(struct subtree_sums *sums, const struct call_tree *tree, const struct fit_input *input,
                       const struct fit_notes *notes);
void subtree_sums_free(struct subtree_sums *sums);

/* The sum of the nodes for which `is_inside` is true. It takes time in proportion to the tree and the stretches. */
struct estimate subtree_sums_get(const struct subtree_sums *sums, const bool *is_inside);

#endif

/* A run's call paths as a tree of functions, each with the energy of its own code below those callers. */
#ifndef ANALYSIS_RUN_CALL_TREE_H
#define ANALYSIS_RUN_CALL_TREE_H

#include "analysis/run/functions.h"

/* The name that stands for frames that could not be found. */
#define UNKNOWN_CALLERS "(unknown callers)"

enum { CALL_TREE_ROOT = 0, NO_FUNCTION = -1, DEEPEST_PATH = 256 };

/* The calls of one function from one path. A function that calls itself directly stays one node. */
struct call_node {
    int32_t function; /* a row of the functions; NO_FUNCTION for the root and unknown callers */
    int32_t parent, first_child, next_sibling; /* nodes, or CALL_TREE_ROOT for none; a parent precedes its children */
    struct code_use use;                       /* direct, and like `estimate` without the functions that it calls */
    struct estimate estimate;                  /* a function's nodes add up to the function's own estimate */
    double inclusive_j, inclusive_time_s;
};

struct call_tree {
    struct call_node *nodes;
    size_t count;          /* 0 if the run has no call paths */
    int32_t *node_of_path; /* for each row of /call_paths; CALL_TREE_ROOT for the frames that start a thread */
};

/* Builds the tree, and corrects its energies by the fit. `functions` must have their estimates. It relabels the input's
 * stretches from call paths to nodes, so call it once. False if memory runs out. The tree must be freed either way. */
bool call_tree_build(struct call_tree *tree, const struct functions *functions, struct fit_input *input,
                     struct fit_notes *notes);
void call_tree_free(struct call_tree *tree);

/* The name of the node's function, or UNKNOWN_CALLERS. */
const char *call_node_name(const struct call_node *node, const struct functions *functions);

#endif

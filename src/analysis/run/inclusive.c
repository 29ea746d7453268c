#include "analysis/run/inclusive.h"

#include <stdlib.h>
#include <string.h>

/* Only a function with this share of the energy is worth the time that a narrower interval takes. */
#define NOTABLE_SHARE 0.005

static void add_nodes(struct functions *functions, const struct call_tree *tree, size_t *last_node)
{
    for (size_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        for (const struct call_node *above = node; above != tree->nodes; above = &tree->nodes[above->parent]) {
            if (above->function == NO_FUNCTION || last_node[above->function] == i)
                continue;
            struct function *function = &functions->of_row[above->function];
            last_node[above->function] = i;
            function->inclusive_time_s = add_measured(function->inclusive_time_s, node->use.time_s);
            estimate_add(&function->inclusive, &node->estimate);
        }
    }
}

/* Whether the frames that `gap` stands for may include the function's. Below a wrapped call, they are taken to be in
 * the library of the frame that follows them. */
static bool may_hide(const struct call_node *gap, const struct call_node *below, const struct function *function,
                     const struct functions *functions)
{
    if (gap->function != NO_FUNCTION || strcmp(function->row->name, NO_SAMPLE) == 0)
        return false;
    return gap->parent == CALL_TREE_ROOT ||
           strcmp(functions->tables.rows[below->function].module, function->row->module) == 0;
}

/* Marks the nodes that are in the function or below it. Returns the energy of the others that may be. */
static double mark_inside(const struct functions *functions, const struct call_tree *tree, int32_t row, bool *is_inside,
                          bool *may_be_inside)
{
    double doubtful_j = 0;
    for (size_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        is_inside[i] = node->function == row || is_inside[node->parent];
        may_be_inside[i] = node->parent != CALL_TREE_ROOT &&
                           (may_be_inside[node->parent] ||
                            may_hide(&tree->nodes[node->parent], node, &functions->of_row[row], functions));
        if (may_be_inside[i] && !is_inside[i])
            doubtful_j = add_measured(doubtful_j, node->estimate.energy_j[COMPONENT_TOTAL]);
    }
    return doubtful_j;
}

static double joules_below_unknown_callers(const struct call_tree *tree)
{
    double joules = 0;
    for (const struct call_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++)
        joules = node->function == NO_FUNCTION ? add_measured(joules, node->inclusive_j) : joules;
    return joules;
}

bool inclusive_estimate(struct functions *functions, const struct subtree_sums *sums)
{
    const struct call_tree *tree = sums->tree;
    size_t *last_node = calloc(functions->tables.count + 1, sizeof *last_node);
    bool *marks = calloc(2 * tree->count + 1, sizeof *marks);
    const bool good = last_node && marks;
    if (good)
        add_nodes(functions, tree, last_node);
    const double total_j = sums->whole.energy_j[COMPONENT_TOTAL], unknown_j = joules_below_unknown_callers(tree);
    for (size_t row = 0; good && row < functions->tables.count; row++) {
        struct function *function = &functions->of_row[row];
        double doubtful_j = unknown_j;
        if (function->inclusive.energy_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j) {
            doubtful_j = mark_inside(functions, tree, (int32_t)row, marks, marks + tree->count);
            function->inclusive = subtree_sums_get(sums, marks);
        }
        const bool calls_nothing = function->inclusive_time_s <= function->row->use.time_s * (1 + 1e-6);
        if (calls_nothing)
            function->inclusive = function->estimate;
        estimate_raise_high(&function->inclusive, doubtful_j);
    }
    free(last_node);
    free(marks);
    return good;
}

#include "analysis/run/call_tree.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* No recorded stack is this deep, but a damaged table may have a loop. */
enum { NOT_PLACED = -1 };

/* A smaller difference between two sums of one time comes from rounding. */
#define ROUNDING_SHARE 1e-6

const char *call_node_name(const struct call_node *node, const struct functions *functions)
{
    return node->function == NO_FUNCTION ? UNKNOWN_CALLERS : functions->tables.rows[node->function].name;
}

static int32_t add_node(struct call_tree *tree, int32_t parent, int32_t function)
{
    tree->nodes[tree->count] = (struct call_node){
        .function = function, .parent = parent, .use.energy_j = {NAN, NAN, NAN, NAN}, .estimate = NO_ESTIMATE};
    return (int32_t)tree->count++;
}

static int32_t child_of(struct call_tree *tree, int32_t parent, int32_t function)
{
    if (parent != CALL_TREE_ROOT && tree->nodes[parent].function == function)
        return parent;
    int32_t *link = &tree->nodes[parent].first_child;
    while (*link != CALL_TREE_ROOT && tree->nodes[*link].function != function)
        link = &tree->nodes[*link].next_sibling;
    if (*link == CALL_TREE_ROOT)
        *link = add_node(tree, parent, function);
    return *link;
}

/* Whether a frame, all of whose callers are such frames, only starts the program or a thread. */
static bool starts_thread(const struct call_path_row *path, const struct function_tables *tables)
{
    if (path->function == NO_FUNCTION)
        return false;
    const struct function_row *row = &tables->rows[path->function];
    return text_after(row->module, "libc.") || text_after(row->module, "libc-") ||
           text_after(row->module, "libpthread") ||
           (path->parent == NO_CALLER && (strcmp(row->name, "_start") == 0 || row->name[0] == '['));
}

static bool has_parent_row(const struct call_path_row *path, const struct function_tables *tables)
{
    return path->parent >= 0 && (size_t)path->parent < tables->path_count;
}

/* Gives a path, and those of its callers, their nodes. */
static void place_path(struct call_tree *tree, const struct function_tables *tables, int32_t row)
{
    int32_t chain[DEEPEST_PATH], node = NOT_PLACED;
    size_t depth = 0;
    while (node == NOT_PLACED) {
        const struct call_path_row *path = &tables->paths[chain[depth++] = row];
        /* A wrong unwind table can make any frame seem the outermost. */
        if (path->parent == NO_CALLER && starts_thread(path, tables))
            node = CALL_TREE_ROOT;
        else if (!has_parent_row(path, tables) || depth == DEEPEST_PATH)
            node = child_of(tree, CALL_TREE_ROOT, NO_FUNCTION);
        else
            node = tree->node_of_path[row = path->parent];
    }
    while (depth-- > 0) {
        const struct call_path_row *path = &tables->paths[chain[depth]];
        int32_t *placed = &tree->node_of_path[chain[depth]];
        if (*placed == NOT_PLACED)
            *placed =
                node == CALL_TREE_ROOT && starts_thread(path, tables) ? node : child_of(tree, node, path->function);
        node = *placed;
    }
}

/* The node that gets a path's own samples. A frame that starts a thread has one only for those. */
static int32_t node_of_samples(struct call_tree *tree, const struct function_tables *tables, size_t row)
{
    const int32_t node = tree->node_of_path[row];
    return node != CALL_TREE_ROOT ? node : child_of(tree, CALL_TREE_ROOT, tables->paths[row].function);
}

static bool has_samples(const struct call_path_row *path)
{
    return path->use.cpu_time_s > 0 && path->function != NO_FUNCTION;
}

/* A function's samples that have no call path go below unknown callers. The NO_SAMPLE row needs no callers. */
static void add_unplaced(struct call_tree *tree, const struct function_tables *tables, int32_t function,
                         const struct code_use *placed)
{
    struct code_use rest = tables->rows[function].use;
    const bool is_no_sample = (size_t)function + 1 == tables->count;
    if (!is_no_sample && !(rest.time_s - placed->time_s > ROUNDING_SHARE * rest.time_s))
        return;
    code_use_take(&rest, placed);
    const int32_t parent = is_no_sample ? CALL_TREE_ROOT : child_of(tree, CALL_TREE_ROOT, NO_FUNCTION);
    code_use_add(&tree->nodes[child_of(tree, parent, function)].use, &rest);
}

static bool add_nodes(struct call_tree *tree, const struct function_tables *tables)
{
    struct code_use *placed = calloc(tables->count + 1, sizeof *placed);
    if (!placed)
        return false;
    add_node(tree, CALL_TREE_ROOT, NO_FUNCTION);
    for (size_t row = 0; row < tables->path_count; row++)
        tree->node_of_path[row] = NOT_PLACED;
    for (size_t row = 0; row < tables->path_count; row++) {
        const struct call_path_row *path = &tables->paths[row];
        place_path(tree, tables, (int32_t)row);
        if (has_samples(path)) {
            code_use_add(&tree->nodes[node_of_samples(tree, tables, row)].use, &path->use);
            code_use_add(&placed[path->function], &path->use);
        }
    }
    for (size_t function = 0; function < tables->count; function++)
        add_unplaced(tree, tables, (int32_t)function, &placed[function]);
    free(placed);
    return true;
}

static void label_stretches(struct call_tree *tree, const struct function_tables *tables, struct fit_input *input)
{
    const int32_t no_sample = child_of(tree, CALL_TREE_ROOT, (int32_t)tables->count - 1);
    for (struct fit_stretch_row *row = input->stretches; row < input->stretches + input->stretch_count; row++)
        if (row->subject == SUBJECT_CALL_PATHS)
            row->label =
                row->label >= 0 && (size_t)row->label < tables->path_count && has_samples(&tables->paths[row->label])
                    ? node_of_samples(tree, tables, (size_t)row->label)
                    : no_sample;
}

struct function_nodes {
    size_t count;
    double fitted_j[COMPONENT_COUNT], time_s;
};

/* Scales a node's estimate, so that all of its function's nodes add up to the function's. */
static void match_function(struct call_node *node, const struct function_nodes *all, const struct estimate *whole)
{
    struct estimate *estimate = &node->estimate;
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double share = all->fitted_j[component] > 0 ? estimate->energy_j[component] / all->fitted_j[component]
                                                          : node->use.time_s / all->time_s;
        const double joules = estimate->energy_j[component] = share * whole->energy_j[component];
        if (isnan(joules))
            continue;
        estimate->low_j[component] = fmin(joules, estimate->low_j[component]);
        estimate->high_j[component] = fmax(joules, fmin(estimate->high_j[component], whole->high_j[component]));
    }
    if (all->count == 1)
        *estimate = *whole;
}

static bool estimate_nodes(struct call_tree *tree, const struct functions *functions, const struct fit_input *input,
                           struct fit_notes *notes)
{
    struct estimand *estimands = calloc(tree->count, sizeof *estimands);
    struct function_nodes *sums = calloc(functions->tables.count + 1, sizeof *sums);
    const bool good = estimands && sums;
    size_t count = 0;
    for (struct call_node *node = tree->nodes; good && node < tree->nodes + tree->count; node++)
        if (node->use.time_s > 0)
            estimands[count++] = (struct estimand){
                .label = (int32_t)(node - tree->nodes), .direct_j = node->use.energy_j, .estimate = &node->estimate};
    if (count > 0)
        *notes = estimate_energies(input, SUBJECT_CALL_PATHS, estimands, count);
    for (size_t i = 0; i < count; i++) {
        struct call_node *node = &tree->nodes[estimands[i].label];
        struct function_nodes *sum = &sums[node->function];
        estimate_widen(&node->estimate, input->gap_j);
        sum->count++;
        sum->time_s += node->use.time_s;
        for (int component = 0; component < COMPONENT_COUNT; component++)
            sum->fitted_j[component] = add_measured(sum->fitted_j[component], node->estimate.energy_j[component]);
    }
    for (size_t i = 0; i < count; i++) {
        struct call_node *node = &tree->nodes[estimands[i].label];
        match_function(node, &sums[node->function], &functions->of_row[node->function].estimate);
    }
    free(estimands);
    free(sums);
    return good;
}

static void add_up_inclusive(struct call_tree *tree)
{
    for (struct call_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        node->inclusive_j = node->estimate.energy_j[COMPONENT_TOTAL];
        node->inclusive_time_s = node->use.time_s;
    }
    for (const struct call_node *node = tree->nodes + tree->count - 1; node > tree->nodes; node--) {
        struct call_node *parent = &tree->nodes[node->parent];
        parent->inclusive_j = add_measured(parent->inclusive_j, node->inclusive_j);
        parent->inclusive_time_s += node->inclusive_time_s;
    }
}

bool call_tree_build(struct call_tree *tree, const struct functions *functions, struct fit_input *input,
                     struct fit_notes *notes)
{
    const struct function_tables *tables = &functions->tables;
    if (tables->path_count == 0 || !tables->were_sampled)
        return true;
    /* A node for each path, one for each function's samples that have none, the root and its unknown callers. */
    tree->nodes = calloc(tables->path_count + tables->count + 2, sizeof *tree->nodes);
    tree->node_of_path = calloc(tables->path_count, sizeof *tree->node_of_path);
    if (!tree->nodes || !tree->node_of_path || !add_nodes(tree, tables))
        return false;
    label_stretches(tree, tables, input);
    if (!estimate_nodes(tree, functions, input, notes))
        return false;
    add_up_inclusive(tree);
    return true;
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->nodes);
    free(tree->node_of_path);
}

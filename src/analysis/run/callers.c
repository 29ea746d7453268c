#include "analysis/run/callers.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { NO_CALL = -1 };

/* All the calls of one name that one function makes. */
struct call_group {
    const char *call;
    int32_t function; /* a row, or NO_FUNCTION */
    double joules, time_s;
};

struct search {
    const struct functions *functions;
    const struct call_tree *tree;
    struct call_group *groups;
    size_t group_count;
    int32_t *group_of_node; /* the call that a node is in, or NO_CALL */
};

/* Whether the function only passes a call on, as MPI's Fortran bindings do. */
static bool is_binding(const struct function_row *row)
{
    return text_after(row->module, "libmpi") || text_after(row->name, "mpi_") || text_after(row->name, "pmpi_");
}

/* The name of the call that a function is, or NULL. */
static const char *call_name(const struct function_row *row, const struct regions *regions)
{
    const char *name = row->name + (strncmp(row->name, "PMPI_", 5) == 0);
    if (strncmp(name, "MPI_", 4) == 0)
        return name;
    if (!text_after(row->module, "lib"))
        return NULL;
    name = text_after(name, "cblas_") ? text_after(name, "cblas_") : name;
    for (const struct region_row *region = regions->rows; region < regions->rows + regions->count; region++)
        if (strcmp(region->name, name) == 0)
            return name;
    return NULL;
}

static int32_t group_for(struct search *search, const char *call, const struct call_node *node)
{
    const struct call_node *nodes = search->tree->nodes, *caller = &nodes[node->parent];
    while (caller->function != NO_FUNCTION && is_binding(&search->functions->tables.rows[caller->function]))
        caller = &nodes[caller->parent];
    struct call_group *group = search->groups, *const end = group + search->group_count;
    while (group < end && (group->function != caller->function || strcmp(group->call, call) != 0))
        group++;
    if (group == end)
        search->groups[search->group_count++] =
            (struct call_group){.call = call, .function = caller->function, .joules = NAN};
    group->joules = add_measured(group->joules, node->inclusive_j);
    group->time_s += node->inclusive_time_s;
    return (int32_t)(group - search->groups);
}

static void group_nodes(struct search *search, const struct regions *regions)
{
    search->group_of_node[CALL_TREE_ROOT] = NO_CALL;
    for (size_t i = 1; i < search->tree->count; i++) {
        const struct call_node *node = &search->tree->nodes[i];
        int32_t *group = &search->group_of_node[i];
        *group = search->group_of_node[node->parent];
        const char *call = *group == NO_CALL && node->function != NO_FUNCTION
                               ? call_name(&search->functions->tables.rows[node->function], regions)
                               : NULL;
        if (call)
            *group = group_for(search, call, node);
    }
}

/* The source line from which the group's function made the call that a sampled path is in, or -1. */
static int32_t line_of_call(const struct search *search, const struct call_group *group, int32_t row)
{
    const struct function_tables *tables = &search->functions->tables;
    for (int depth = 0; depth < DEEPEST_PATH && row >= 0 && (size_t)row < tables->path_count; depth++) {
        const struct call_path_row *path = &tables->paths[row];
        if (path->function == group->function && search->group_of_node[search->tree->node_of_path[row]] == NO_CALL)
            return path->source_line;
        row = path->parent;
    }
    return -1;
}

/* `line_times` has a 0 for each source line, and is left so. */
static void find_lines(struct caller *caller, const struct search *search, int32_t group, double *line_times)
{
    const struct function_tables *tables = &search->functions->tables;
    for (size_t row = 0; row < tables->path_count; row++) {
        const bool is_inside = search->group_of_node[search->tree->node_of_path[row]] == group;
        const int32_t line = is_inside ? line_of_call(search, &search->groups[group], (int32_t)row) : -1;
        if (line >= 0)
            line_times[line] += tables->paths[row].use.time_s;
    }
    for (size_t line = 0; line < tables->line_count; line++) {
        struct call_line next = {.line = &tables->lines[line], .time_s = line_times[line]};
        line_times[line] = 0;
        for (struct call_line *kept = caller->lines; kept < caller->lines + CALLER_LINES; kept++) {
            const struct call_line earlier = *kept;
            if (next.time_s > earlier.time_s) {
                *kept = next;
                next = earlier;
            }
        }
    }
}

static int by_falling_cost(const void *a, const void *b)
{
    const struct call_group *first = *(const struct call_group *const *)a,
                            *second = *(const struct call_group *const *)b;
    const int by_energy = compare_descending(first->joules, second->joules);
    return by_energy ? by_energy : compare_descending(first->time_s, second->time_s);
}

static bool list_callers(struct callers *callers, const struct search *search, const struct subtree_sums *sums)
{
    const struct function_tables *tables = &search->functions->tables;
    const struct call_group **order = calloc(search->group_count + 1, sizeof(const struct call_group *));
    bool *is_inside = calloc(search->tree->count, sizeof *is_inside);
    double *line_times = calloc(tables->line_count + 1, sizeof *line_times);
    const bool good = order && is_inside && line_times;
    for (size_t i = 0; good && i < search->group_count; i++)
        order[i] = &search->groups[i];
    if (good)
        qsort(order, search->group_count, sizeof(const struct call_group *), by_falling_cost);
    for (size_t i = 0; good && i < min_size(search->group_count, MOST_CALLERS); i++) {
        const int32_t group = (int32_t)(order[i] - search->groups);
        for (size_t node = 0; node < search->tree->count; node++)
            is_inside[node] = search->group_of_node[node] == group;
        struct caller *caller = &callers->list[callers->count++];
        *caller =
            (struct caller){.call = order[i]->call,
                            .function = order[i]->function == NO_FUNCTION ? NULL : &tables->rows[order[i]->function],
                            .estimate = subtree_sums_get(sums, is_inside),
                            .time_s = order[i]->time_s};
        find_lines(caller, search, group, line_times);
    }
    free(order);
    free(is_inside);
    free(line_times);
    return good;
}

bool callers_find(struct callers *callers, const struct functions *functions, const struct regions *regions,
                  const struct subtree_sums *sums)
{
    struct search search = {.functions = functions,
                            .tree = sums->tree,
                            .groups = calloc(sums->tree->count, sizeof *search.groups),
                            .group_of_node = calloc(sums->tree->count, sizeof *search.group_of_node)};
    bool good = search.groups && search.group_of_node;
    if (good)
        group_nodes(&search, regions);
    good = good && list_callers(callers, &search, sums);
    free(search.groups);
    free(search.group_of_node);
    return good;
}

/* Evenly spaced nodes would all be of one kind where kinds take turns. So one node is taken from each eighth of the
 * job, such that the kinds of every simple layout get about equal shares. More nodes are added while a kind has
 * none. */
#include "common/settings/window_nodes.h"

#include "common/base/common.h"

enum { MOST_KINDS = 8, MOST_KINDS_IN_GROUPS = 4, MOST_LAYOUTS = 32, MOST_TRIED = 96, PASSES = 3 };

/* A kind that has no node costs more than any uneven shares. */
enum { MISSING_COST = 1000 };

/* One way in which kinds of node might be spread over the job. */
struct layout {
    int kinds;
    int group_size;         /* nodes of one kind in a row; 0 if the job has one block of each */
    int chosen[MOST_KINDS]; /* how many of the chosen nodes are of each kind */
};

struct search {
    int nodes;
    struct layout layouts[MOST_LAYOUTS];
    int layout_count;
};

static void list_layouts(struct search *search)
{
    static const int group_sizes[] = {0, 1, 2, 3, 4, 8, 16};
    for (size_t i = 0; i < COUNT_OF(group_sizes); i++)
        for (int kinds = 2; kinds <= (group_sizes[i] > 1 ? MOST_KINDS_IN_GROUPS : MOST_KINDS); kinds++)
            search->layouts[search->layout_count++] = (struct layout){.kinds = kinds, .group_size = group_sizes[i]};
}

static int kind_of(const struct layout *layout, int node, int nodes)
{
    return layout->group_size ? node / layout->group_size % layout->kinds
                              : (int)((int64_t)node * layout->kinds / nodes);
}

static void count_node(struct search *search, int node, int change)
{
    for (struct layout *layout = search->layouts; layout < search->layouts + search->layout_count; layout++)
        layout->chosen[kind_of(layout, node, search->nodes)] += change;
}

/* The cost of adding a node, which is negative if its kind has no chosen node yet. Layouts of few kinds are the
 * likeliest, and weigh most. */
static int cost_of(const struct search *search, int node)
{
    int cost = 0;
    for (const struct layout *layout = search->layouts; layout < search->layouts + search->layout_count; layout++) {
        const int alike = layout->chosen[kind_of(layout, node, search->nodes)];
        cost += alike ? alike * (MOST_KINDS + 1 - layout->kinds) * (layout->group_size == 1 ? 3 : 1) : -MISSING_COST;
    }
    return cost;
}

/* Only nodes from the middle of a long eighth are tried, so that the time does not grow with the job. */
static int best_in_eighth(const struct search *search, int eighth)
{
    const int first = (int)(((int64_t)eighth * search->nodes + USUAL_WINDOW_NODES - 1) / USUAL_WINDOW_NODES),
              end = (int)(((int64_t)(eighth + 1) * search->nodes + USUAL_WINDOW_NODES - 1) / USUAL_WINDOW_NODES),
              margin = (int)max_i64(0, end - first - MOST_TRIED) / 2;
    int best = first, least = cost_of(search, first);
    for (int node = first + margin; node < end - margin; node++) {
        const int cost = cost_of(search, node);
        if (cost < least) {
            best = node;
            least = cost;
        }
    }
    return best;
}

static void add_missing_kinds(struct search *search, struct window_nodes *chosen)
{
    while (chosen->count < MOST_WINDOW_NODES) {
        int best = 0;
        for (int eighth = 0; eighth < USUAL_WINDOW_NODES; eighth++) {
            const int node = best_in_eighth(search, eighth);
            if (cost_of(search, node) < cost_of(search, best))
                best = node;
        }
        if (cost_of(search, best) >= 0)
            return;
        chosen->list[chosen->count++] = best;
        count_node(search, best, 1);
    }
}

struct window_nodes window_nodes_choose(int nodes)
{
    struct window_nodes chosen = {.list = {0, 1, 2, 3, 4, 5, 6, 7}, .count = (int)min_i64(nodes, USUAL_WINDOW_NODES)};
    if (nodes <= USUAL_WINDOW_NODES)
        return chosen;
    struct search search = {.nodes = nodes};
    list_layouts(&search);
    count_node(&search, 0, 1);
    for (int pass = 0; pass < PASSES; pass++) {
        for (int eighth = 1; eighth < USUAL_WINDOW_NODES; eighth++) {
            if (pass > 0)
                count_node(&search, chosen.list[eighth], -1);
            chosen.list[eighth] = best_in_eighth(&search, eighth);
            count_node(&search, chosen.list[eighth], 1);
        }
    }
    add_missing_kinds(&search, &chosen);
    return chosen;
}

bool window_nodes_has(const struct window_nodes *chosen, int node)
{
    for (int i = 0; i < chosen->count; i++)
        if (chosen->list[i] == node)
            return true;
    return false;
}

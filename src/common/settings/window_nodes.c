/* Evenly spaced nodes would all be of one kind where kinds take turns. So one node is taken from each eighth of the
 * job, such that the kinds of every simple layout get about equal shares. More are added while a kind has none. */
#include "common/settings/window_nodes.h"

#include "common/base/common.h"

enum { MOST_KINDS = 8, MOST_KINDS_IN_RUNS = 4, MOST_LAYOUTS = 32, MOST_TRIED = 96, ROUNDS = 3 };

/* A kind that has no node costs more than any uneven shares. */
enum { MISSING_COST = 1000 };

struct layout {
    int kinds;
    int run; /* nodes of one kind in a row; 0 if the job has one block of each */
    int chosen[MOST_KINDS];
};

struct choice {
    int nodes;
    struct layout layouts[MOST_LAYOUTS];
    int layout_count;
};

static void list_layouts(struct choice *choice)
{
    static const int runs[] = {0, 1, 2, 3, 4, 8, 16};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        for (int kinds = 2; kinds <= (runs[i] > 1 ? MOST_KINDS_IN_RUNS : MOST_KINDS); kinds++)
            choice->layouts[choice->layout_count++] = (struct layout){.kinds = kinds, .run = runs[i]};
}

static int kind_of(const struct layout *layout, int node, int nodes)
{
    return layout->run ? node / layout->run % layout->kinds : (int)((int64_t)node * layout->kinds / nodes);
}

static void count_node(struct choice *choice, int node, int change)
{
    for (struct layout *layout = choice->layouts; layout < choice->layouts + choice->layout_count; layout++)
        layout->chosen[kind_of(layout, node, choice->nodes)] += change;
}

/* Negative if the node is of a kind that has none yet. Layouts of few kinds are the likeliest, and weigh most. */
static int cost_of(const struct choice *choice, int node)
{
    int cost = 0;
    for (const struct layout *layout = choice->layouts; layout < choice->layouts + choice->layout_count; layout++) {
        const int alike = layout->chosen[kind_of(layout, node, choice->nodes)];
        cost += alike ? alike * (MOST_KINDS + 1 - layout->kinds) * (layout->run == 1 ? 3 : 1) : -MISSING_COST;
    }
    return cost;
}

/* Only nodes from the middle of a long eighth are tried, so that the time does not grow with the job. */
static int best_in_eighth(const struct choice *choice, int eighth)
{
    const int first = (int)(((int64_t)eighth * choice->nodes + USUAL_WINDOW_NODES - 1) / USUAL_WINDOW_NODES),
              end = (int)(((int64_t)(eighth + 1) * choice->nodes + USUAL_WINDOW_NODES - 1) / USUAL_WINDOW_NODES),
              margin = (int)max_i64(0, end - first - MOST_TRIED) / 2;
    int best = first, least = cost_of(choice, first);
    for (int node = first + margin; node < end - margin; node++) {
        const int cost = cost_of(choice, node);
        best = cost < least ? node : best;
        least = cost < least ? cost : least;
    }
    return best;
}

static void add_missing_kinds(struct choice *choice, struct window_nodes *chosen)
{
    while (chosen->count < MOST_WINDOW_NODES) {
        int best = 0;
        for (int eighth = 0; eighth < USUAL_WINDOW_NODES; eighth++) {
            const int node = best_in_eighth(choice, eighth);
            best = cost_of(choice, node) < cost_of(choice, best) ? node : best;
        }
        if (cost_of(choice, best) >= 0)
            return;
        chosen->list[chosen->count++] = best;
        count_node(choice, best, 1);
    }
}

struct window_nodes window_nodes_choose(int nodes)
{
    struct window_nodes chosen = {{0, 1, 2, 3, 4, 5, 6, 7}, (int)min_i64(nodes, USUAL_WINDOW_NODES)};
    if (nodes <= USUAL_WINDOW_NODES)
        return chosen;
    struct choice choice = {.nodes = nodes};
    list_layouts(&choice);
    count_node(&choice, 0, 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (int eighth = 1; eighth < USUAL_WINDOW_NODES; eighth++) {
            if (round > 0)
                count_node(&choice, chosen.list[eighth], -1);
            chosen.list[eighth] = best_in_eighth(&choice, eighth);
            count_node(&choice, chosen.list[eighth], 1);
        }
    }
    add_missing_kinds(&choice, &chosen);
    return chosen;
}

bool window_nodes_has(const struct window_nodes *chosen, int node)
{
    for (int i = 0; i < chosen->count; i++)
        if (chosen->list[i] == node)
            return true;
    return false;
}

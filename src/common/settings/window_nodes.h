/* Which nodes keep windows for the phase fit. Every node works out the same choice from the job's size alone. */
#ifndef COMMON_SETTINGS_WINDOW_NODES_H
#define COMMON_SETTINGS_WINDOW_NODES_H

#include <stdbool.h>

enum { USUAL_WINDOW_NODES = 8, MOST_WINDOW_NODES = 12 };

struct window_nodes {
    int list[MOST_WINDOW_NODES]; /* the first is node 0 */
    int count;
};

/* Chooses all nodes of a job of up to 8, and otherwise 8 to 12. If the job has up to 8 kinds of node in turn or in
 * equal blocks, or up to 4 kinds that take turns in groups of 2, 3, 4, 8 or 16 nodes, the choice has a node of each
 * kind. */
struct window_nodes window_nodes_choose(int nodes);

bool window_nodes_has(const struct window_nodes *chosen, int node);

#endif

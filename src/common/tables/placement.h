/* A node's name, where it is in the machine, and which CPUs its ranks may use. */
#ifndef COMMON_TABLES_PLACEMENT_H
#define COMMON_TABLES_PLACEMENT_H

#include "common/tables/schema.h"

#include <sched.h>

enum { RANKS_SHOWN = 4 };

/* Those of a node's ranks are combined by a bitwise "or", since each fills in only its own list. */
struct affinity {
    cpu_set_t any;
    char lists[RANKS_SHOWN][32];
};

void affinity_add(struct affinity *affinity, const cpu_set_t *cpus, int node_rank);

/* This process's alone. */
struct affinity affinity_of_rank(int node_rank);

/* A row of /nodes with no figures. `rank` is the monitor's. */
struct node_row placement_describe_node(const struct affinity *affinity, int rank, int node_ranks);

#endif

/* A node's name, where it is in the machine, and which CPUs its ranks may use. */
#ifndef COMMON_TABLES_PLACEMENT_H
#define COMMON_TABLES_PLACEMENT_H

#include "common/tables/schema.h"

#include <sched.h>

enum { RANKS_SHOWN = 4 };

/* The CPUs of a node's ranks. Each rank fills in only its own list, so a bitwise "or" combines the ranks' structs. */
struct affinity {
    cpu_set_t any;               /* the CPUs that any rank may use */
    char lists[RANKS_SHOWN][32]; /* those of the first few ranks, as text such as "0-3,8" */
};

/* Adds the CPUs of one rank. `node_rank` is its rank within the node. */
void affinity_add(struct affinity *affinity, const cpu_set_t *cpus, int node_rank);

/* Returns the affinity of this process alone, which is empty if it can't be read. */
struct affinity affinity_of_rank(int node_rank);

/* Returns this node's row of /nodes, with no measurements. `rank` is the monitor's rank in the job. */
struct node_row placement_describe_node(const struct affinity *affinity, int rank, int node_ranks);

/* A positive number that is the same under all of a machine's host names, until it is restarted. 0 if unknown. */
int64_t placement_machine_id(void);

#endif

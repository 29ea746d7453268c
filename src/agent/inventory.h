/* The job's nodes, sensors and faults, as tables on rank 0. */
#ifndef AGENT_INVENTORY_H
#define AGENT_INVENTORY_H

#include "library/mpi/gather.h"

enum { INVENTORY_NODES, INVENTORY_SENSORS, INVENTORY_EVENTS, INVENTORY_TABLES };

struct inventory {
    struct rows tables[INVENTORY_TABLES];
};

/* What a node knows of its run besides its meter's figures. */
struct node_run {
    int64_t begin, end; /* the same until the run is over, and no figure is known till then */
    double start_s;     /* on rank 0's clock */
    uint32_t flags;
};

/* This node's rows alone. */
void inventory_of_node(struct inventory *inventory, const struct topology *topology, struct meter *meter,
                       struct node_run run);

/* Collective over monitors. */
void inventory_gather(struct inventory *inventory, const struct topology *topology, struct meter *meter,
                      struct node_run run);
void inventory_destroy(struct inventory *inventory);

/* Sets the attributes that sum up the nodes: scope, estimated and coverage. */
void inventory_sum_up(const struct rows *node_rows, struct run_attributes *attributes);

#endif

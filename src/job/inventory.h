/* The job's nodes, sensors and faults, as tables on rank 0. */
#ifndef JOB_INVENTORY_H
#define JOB_INVENTORY_H

#include "job/gather.h"

enum { INVENTORY_NODES, INVENTORY_SENSORS, INVENTORY_EVENTS, INVENTORY_TABLES };

struct inventory {
    struct rows tables[INVENTORY_TABLES];
};

/* Collective over monitors. With begin == end, the run has yet to start and no figure is known. */
void inventory_gather(struct inventory *inventory, const struct topology *topology, struct meter *meter, int64_t begin,
                      int64_t end, uint32_t node_flags);
void inventory_destroy(struct inventory *inventory);

/* Sets the attributes that sum up the nodes: scope, estimated and coverage. */
void inventory_sum_up(const struct inventory *inventory, struct run_attributes *attributes);

#endif

/* The job's regions, added up over threads, ranks and nodes. */
#ifndef AGENT_ATTRIBUTION_REGION_ENERGY_H
#define AGENT_ATTRIBUTION_REGION_ENERGY_H

#include "agent/attribution/attribution.h"
#include "library/mpi/topology.h"
#include "store/writer.h"
#include "tables/row_sums.h"

struct region_sums {
    struct row_sums paths, regions; /* of struct region_row; the first path is outside any region */
    struct row_sums meters;         /* of struct region_meter_row */
};

void region_sums_init(struct region_sums *sums);

/* One node's while it runs, as its lanes have shown them. The attribution is locked. */
void region_sums_so_far(struct region_sums *sums, const struct attribution *attribution);

/* Collective over all ranks, after regions have stopped. Monitors give their finished attribution, and others NULL. */
void region_sums_collect(struct region_sums *sums, const struct topology *topology, const struct node_shm *shm,
                         const struct attribution *attribution);

/* On rank 0. */
void region_sums_write(struct region_sums *sums, struct writer *writer);

/* On rank 0: the row of /region_paths that has a key, or -1. */
int32_t region_sums_path(const struct region_sums *sums, uint64_t key);

void region_sums_destroy(struct region_sums *sums);

#endif

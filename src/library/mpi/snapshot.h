/* The figures of some nodes in the middle of a run. */
#ifndef LIBRARY_MPI_SNAPSHOT_H
#define LIBRARY_MPI_SNAPSHOT_H

#include "agent/attribution/region_energy.h"
#include "agent/inventory.h"
#include "agent/resolver.h"
#include "library/mpi/site_sums.h"

struct snapshot_source {
    const struct topology *topology;
    struct attribution *attribution;
    const struct resolver *resolver;
    int32_t first_sensor; /* this node's, in /sensors */
    struct writer *writer;
    struct run_attributes *attributes;
};

struct snapshot {
    struct row_sums nodes, events, timeline; /* lists */
    struct region_sums regions;
    struct site_sums sites;
};

enum { SNAPSHOT_SECTIONS = 8 };

struct row_sums *snapshot_section(struct snapshot *snapshot, size_t section);

void snapshot_init(struct snapshot *snapshot);
void snapshot_destroy(struct snapshot *snapshot);

/* This node's. False, with nothing taken, while its attribution is busy. */
bool snapshot_take(struct snapshot *snapshot, const struct snapshot_source *source);

/* On rank 0, with every node's. */
void snapshot_write(struct snapshot *snapshot, const struct snapshot_source *source);

#endif

/* The sampled sites of nodes, added up, as /function_sites and /function_modules. */
#ifndef LIBRARY_MPI_SITE_SUMS_H
#define LIBRARY_MPI_SITE_SUMS_H

#include "agent/attribution/attribution.h"
#include "store/writer.h"
#include "tables/row_sums.h"

struct site_sums {
    struct row_sums sites, modules;
};

void site_sums_init(struct site_sums *sums);
void site_sums_destroy(struct site_sums *sums);

void site_sums_of_node(struct site_sums *sums, const struct attribution *attribution);

/* Collective. Leaves the sum on rank 0. */
void site_sums_reduce(struct site_sums *sums, MPI_Comm monitors);

void site_sums_write(struct site_sums *sums, int nodes, struct writer *writer);

#endif

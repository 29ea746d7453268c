/* Allots to a job a part of its nodes' energy, when others may have used the nodes too. No meter can tell jobs apart,
 * so this is a convention, with bounds that hold under any reasonable other convention. docs/shared-nodes.md has the
 * rules.
 */
#ifndef ANALYSIS_RUN_ALLOCATION_H
#define ANALYSIS_RUN_ALLOCATION_H

#include "common/tables/schema.h"

/* The figures are NaN if the share of some node is unknown, and the energies also if no node has any. */
struct allocation {
    double busy_cpu_s, own_cpu_s;
    double energy_j, low_j, high_j;
    size_t busy_nodes;            /* on which others were busy */
    size_t nodes_with_spare_gpus; /* that have GPUs which are not the job's */
};

/* `total_j` is the run's energy, which in an incomplete file is later than the rows. */
struct allocation allocation_of_run(const struct node_row *nodes, size_t count, double total_j);

/* Adds a job step. `kept_share` is the share of its energy that no other step has measured. */
void allocation_add(struct allocation *sum, const struct allocation *step, double kept_share);

/* Steps that overlap can each claim the same energy, so their sum is cut to the job's total. */
void allocation_limit(struct allocation *allocation, double total_j);

static inline double allocation_cpu_share(const struct allocation *allocation)
{
    return allocation->own_cpu_s >= allocation->busy_cpu_s ? 1 : allocation->own_cpu_s / allocation->busy_cpu_s;
}

#endif

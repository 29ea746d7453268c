/* A node's contribution to a row of /records, and the sum of such contributions. */
#ifndef COMMON_TABLES_CONTRIBUTION_H
#define COMMON_TABLES_CONTRIBUTION_H

#include "common/tables/schema.h"

struct contribution {
    struct measures measures;
    double cores_j; /* the energy of SUM_CORES */
};

/* Returns a contribution in which every energy and power is NaN. */
static inline struct contribution contribution_unmeasured(void)
{
    return (struct contribution){.measures = {.energy_j = {NAN, NAN, NAN, NAN}, .power_w = {NAN, NAN, NAN, NAN}},
                                 .cores_j = NAN};
}

/* Returns the contribution of a node that has measured nothing since `before`: the same energy, NaN for power, and the
 * given flags. */
static inline struct contribution contribution_held(const struct contribution *before, uint32_t flags)
{
    struct contribution held = contribution_unmeasured();
    for (int component = 0; component < COMPONENT_COUNT; component++)
        held.measures.energy_j[component] = before->measures.energy_j[component];
    held.measures.flags = flags;
    held.cores_j = before->cores_j;
    return held;
}

/* `sum` is an enum component, or SUM_CORES. */
static inline double contribution_joules(const struct contribution *contribution, int sum)
{
    return sum == SUM_CORES ? contribution->cores_j : contribution->measures.energy_j[sum];
}

/* Raises any energy that is below its value in `before`. Nodes are summed in varying order, so rounding alone could
 * make energy fall. */
static inline void measures_keep_rising(struct measures *measures, const struct measures *before)
{
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (isless(measures->energy_j[component], before->energy_j[component]))
            measures->energy_j[component] = before->energy_j[component];
}

/* MPI may run this inside the application's own calls, so it must raise no floating-point exception. */
static inline void contribution_add(struct contribution *sum, const struct contribution *more)
{
    const struct measures *from = &more->measures;
    struct measures *to = &sum->measures;
    sum->cores_j = add_measured(sum->cores_j, more->cores_j);
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        to->energy_j[component] = add_measured(to->energy_j[component], from->energy_j[component]);
        to->power_w[component] = (float)add_measured(to->power_w[component], from->power_w[component]);
    }
    to->nodes_reporting += from->nodes_reporting;
    to->flags |= from->flags;
}

#endif

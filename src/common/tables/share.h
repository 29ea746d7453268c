/* A node's share of a row of /records, and the sum of such shares. */
#ifndef COMMON_TABLES_SHARE_H
#define COMMON_TABLES_SHARE_H

#include "common/tables/schema.h"

struct share {
    struct measures measures;
    double cores_j;
};

/* A share with no figure yet. */
static inline struct share share_unmeasured(void)
{
    return (struct share){.measures = {.energy_j = {NAN, NAN, NAN, NAN}, .power_w = {NAN, NAN, NAN, NAN}},
                          .cores_j = NAN};
}

/* The share of a node that measured nothing since `before`: its energy stays, and it has no power. */
static inline struct share share_held(const struct share *before, uint32_t flags)
{
    struct share held = share_unmeasured();
    for (int component = 0; component < COMPONENT_COUNT; component++)
        held.measures.energy_j[component] = before->measures.energy_j[component];
    held.measures.flags = flags;
    held.cores_j = before->cores_j;
    return held;
}

/* `sum` is a figure, or SUM_CORES. */
static inline double share_joules(const struct share *share, int sum)
{
    return sum == SUM_CORES ? share->cores_j : share->measures.energy_j[sum];
}

/* Sums are taken in varying order, so rounding alone could make energy fall. */
static inline void measures_keep_rising(struct measures *measures, const struct measures *before)
{
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (isless(measures->energy_j[component], before->energy_j[component]))
            measures->energy_j[component] = before->energy_j[component];
}

/* MPI may run this inside the application's own calls, so it raises no floating-point exception. */
static inline void share_add(struct share *sum, const struct share *more)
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

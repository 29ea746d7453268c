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
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        held.measures.energy_j[figure] = before->measures.energy_j[figure];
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
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (isless(measures->energy_j[figure], before->energy_j[figure]))
            measures->energy_j[figure] = before->energy_j[figure];
}

/* MPI may run this inside the application's own calls, so it raises no floating-point exception. */
static inline void share_add(struct share *sum, const struct share *more)
{
    const struct measures *from = &more->measures;
    struct measures *to = &sum->measures;
    sum->cores_j = add_measured(sum->cores_j, more->cores_j);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        to->energy_j[figure] = add_measured(to->energy_j[figure], from->energy_j[figure]);
        to->power_w[figure] = (float)add_measured(to->power_w[figure], from->power_w[figure]);
    }
    to->nodes_reporting += from->nodes_reporting;
    to->flags |= from->flags;
}

#endif

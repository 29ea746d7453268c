#include "analysis/run/recurrences.h"

#include <stdlib.h>

static struct steps *steps_of(struct substep_times *times, int32_t substep)
{
    for (size_t i = 0; i < times->count; i++)
        if (times->list[i].substep == substep)
            return &times->list[i].steps;
    if (times->count == SEARCHED_SUBSTEPS)
        return NULL;
    times->list[times->count].substep = substep;
    return &times->list[times->count++].steps;
}

void substep_times_add(struct substep_times *times, const struct record *records, size_t count)
{
    for (const struct record *row = records; row < records + count; row++) {
        times->flags |= row->measures.flags;
        if (row->kind == KIND_TIMED)
            continue;
        struct steps *steps =
            row->kind == KIND_MARK || row->kind == KIND_BEFORE_BARRIER ? steps_of(times, row->substep) : NULL;
        if (steps)
            steps_add_time(steps, row->step, times->flags & PM_MPI_FLAG_SUSPENDED ? NAN : row->time_s - times->last_s,
                           SEARCHED_STEPS);
        times->last_s = row->time_s;
        times->flags = 0;
    }
}

void substep_times_free(struct substep_times *times)
{
    for (size_t i = 0; i < times->count; i++)
        steps_free(&times->list[i].steps);
}

static int by_falling_excess(const void *a, const void *b)
{
    return compare_descending(((const struct recurrence *)a)->excess_s, ((const struct recurrence *)b)->excess_s);
}

/* The excess has the same share of the whole substep as of its searched steps. */
static struct recurrence describe(const struct steps *steps, const struct spikes *spikes, const struct substep *substep)
{
    double searched_s = 0;
    for (size_t i = 0; i < steps->count; i++)
        searched_s = add_measured(searched_s, steps->list[i].seconds);
    const double share = fmin(1, spikes->excess / searched_s);
    return (struct recurrence){.substep = substep->substep,
                               .period = spikes->period,
                               .first_step = spikes->first_label,
                               .typical_s = spikes->typical * fmax(steps_median(steps, true), SHORTEST_MEDIAN_S),
                               .excess_j = share * substep->estimate.energy_j[COMPONENT_TOTAL],
                               .excess_s = share * substep->time_s};
}

size_t recurrences_find(const struct substep_times *times, const struct substeps *substeps, struct recurrence *found)
{
    size_t count = 0;
    for (size_t i = 0; i < times->count; i++) {
        const struct spikes spikes = steps_find_recurring(&times->list[i].steps);
        for (size_t j = 0; spikes.period && j < substeps->count; j++)
            if (substeps->list[j].substep == times->list[i].substep)
                found[count++] = describe(&times->list[i].steps, &spikes, &substeps->list[j]);
    }
    qsort(found, count, sizeof *found, by_falling_excess);
    return count;
}

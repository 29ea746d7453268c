#include "analysis/run/substeps.h"

#include <string.h>

static const struct substep empty_substep = {.energy_j = {NAN, NAN, NAN, NAN}, .estimate = NO_ESTIMATE};

void substeps_init(struct substeps *substeps)
{
    substeps->count = 0;
    substeps->unlisted = substeps->barriers = substeps->after_last_mark = empty_substep;
    substeps->flags = 0;
    substeps->doubtful_j = 0;
    substeps->started = false;
}

/* Finds a substep in the list, or inserts it. Returns `unlisted` if the list is full. */
static struct substep *substep_of(struct substeps *substeps, int32_t number)
{
    size_t low = 0, high = substeps->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (substeps->list[middle].substep == number)
            return &substeps->list[middle];
        if (substeps->list[middle].substep < number)
            low = middle + 1;
        else
            high = middle;
    }
    if (substeps->count == MAX_SUBSTEPS)
        return &substeps->unlisted;
    struct substep *substep = &substeps->list[low];
    memmove(substep + 1, substep, (substeps->count++ - low) * sizeof *substep);
    *substep = empty_substep;
    substep->substep = number;
    return substep;
}

static void extend(struct substeps *substeps, struct substep *substep, const struct record *end)
{
    const struct record *start = &substeps->start;
    substep->marks++;
    if ((substeps->flags | start->measures.flags) & MISPLACING_FLAGS) {
        substep->doubtful_marks++;
        substeps->doubtful_j = add_measured(substeps->doubtful_j, end->measures.energy_j[COMPONENT_TOTAL] -
                                                                      start->measures.energy_j[COMPONENT_TOTAL]);
    }
    substep->time_s += end->time_s - start->time_s;
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        /* A meter that starts late counts from 0. */
        double used = end->measures.energy_j[component] - add_measured(start->measures.energy_j[component], 0);
        substep->energy_j[component] = add_measured(substep->energy_j[component], used);
    }
}

static struct substep *substep_ended_by(struct substeps *substeps, const struct record *record)
{
    if (record->kind == KIND_AFTER_BARRIER)
        return &substeps->barriers;
    if (record->kind == KIND_CLOSE)
        return &substeps->after_last_mark;
    return substep_of(substeps, record->substep);
}

void substeps_add(struct substeps *substeps, const struct record *record)
{
    substeps->flags |= record->measures.flags;
    if (substeps->started && record->kind == KIND_TIMED)
        return;
    if (substeps->started)
        extend(substeps, substep_ended_by(substeps, record), record);
    substeps->start = *record;
    substeps->flags = 0;
    substeps->started = true;
}

void substeps_end(struct substeps *substeps, const struct record *last)
{
    if (substeps->started && last->kind == KIND_TIMED)
        extend(substeps, &substeps->after_last_mark, last);
}

/* Returns the next free estimand. A substep with no marks gets none. */
static struct estimand *add_estimand(struct estimand *next, struct substep *substep, int32_t kind)
{
    *next = (struct estimand){.kind = kind,
                              .label = substep->substep,
                              .direct_j = substep->energy_j,
                              .length_s = substep->time_s / (double)substep->marks,
                              .estimate = &substep->estimate};
    return next + (substep->marks > 0);
}

struct fit_notes substeps_estimate(struct substeps *substeps, const struct fit_input *input)
{
    struct estimand estimands[MAX_SUBSTEPS + 3], *end = estimands;
    for (size_t i = 0; i < substeps->count; i++)
        end = add_estimand(end, &substeps->list[i], KIND_MARK);
    end = add_estimand(end, &substeps->unlisted, KIND_OPEN);
    end = add_estimand(end, &substeps->barriers, KIND_AFTER_BARRIER);
    end = add_estimand(end, &substeps->after_last_mark, KIND_CLOSE);
    const struct fit_notes notes = estimate_energies(input, SUBJECT_SUBSTEPS, estimands, (size_t)(end - estimands));

    /* If there is only one substep, it is nearly the whole run, whose energy bounds it. */
    if (substeps->count == 1) {
        struct estimate whole = empty_substep.estimate;
        for (const struct estimand *estimand = estimands; estimand < end; estimand++)
            estimate_add(&whole, estimand->estimate);
        estimate_narrow(&substeps->list[0].estimate, &whole, estimate_edge_share(input));
    }

    /* Energy that a gap or an overrun held back came in at some other mark, and nothing tells which substep it was
     * from. A node's surplus marks are flagged only on the closing row, but may have shifted any substep. */
    for (struct substep *substep = substeps->list; substep < substeps->list + substeps->count; substep++)
        if (substep->doubtful_marks > 0 || input->late_j > 0 ||
            substeps->start.measures.flags & PM_MPI_FLAG_MISMATCHED_MARK)
            estimate_widen(&substep->estimate, fmax(substeps->doubtful_j, input->gap_j));
    return notes;
}

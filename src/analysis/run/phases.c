#include "analysis/run/phases.h"

#include <string.h>

static const struct phase empty_phase = {.energy_j = {NAN, NAN, NAN, NAN}, .estimate = NO_ESTIMATE};

void phases_init(struct phases *phases)
{
    phases->count = 0;
    phases->unlisted = phases->barriers = phases->after_last_mark = empty_phase;
    phases->flags = 0;
    phases->doubtful_j = 0;
    phases->started = false;
}

static struct phase *phase_of(struct phases *phases, int32_t substep)
{
    size_t low = 0, high = phases->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (phases->list[middle].substep == substep)
            return &phases->list[middle];
        if (phases->list[middle].substep < substep)
            low = middle + 1;
        else
            high = middle;
    }
    if (phases->count == MAX_PHASES)
        return &phases->unlisted;
    struct phase *phase = &phases->list[low];
    memmove(phase + 1, phase, (phases->count++ - low) * sizeof *phase);
    *phase = empty_phase;
    phase->substep = substep;
    return phase;
}

static void extend(struct phases *phases, struct phase *phase, const struct record *end)
{
    const struct record *start = &phases->start;
    phase->marks++;
    if ((phases->flags | start->measures.flags) & MISPLACING_FLAGS) {
        phase->doubtful_marks++;
        phases->doubtful_j = add_measured(phases->doubtful_j, end->measures.energy_j[COMPONENT_TOTAL] -
                                                                  start->measures.energy_j[COMPONENT_TOTAL]);
    }
    phase->time_s += end->time_s - start->time_s;
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        /* A meter that starts late counts from 0. */
        double used = end->measures.energy_j[component] - add_measured(start->measures.energy_j[component], 0);
        phase->energy_j[component] = add_measured(phase->energy_j[component], used);
    }
}

void phases_add(struct phases *phases, const struct record *record)
{
    phases->flags |= record->measures.flags;
    if (phases->started && record->kind == KIND_TIMED)
        return;
    if (phases->started)
        extend(phases,
               record->kind == KIND_AFTER_BARRIER ? &phases->barriers
               : record->kind == KIND_CLOSE       ? &phases->after_last_mark
                                                  : phase_of(phases, record->substep),
               record);
    phases->start = *record;
    phases->flags = 0;
    phases->started = true;
}

void phases_end(struct phases *phases, const struct record *last)
{
    if (phases->started && last->kind == KIND_TIMED)
        extend(phases, &phases->after_last_mark, last);
}

static struct estimand *add_estimand(struct estimand *next, struct phase *phase, int32_t kind)
{
    *next = (struct estimand){kind, phase->substep, phase->energy_j, phase->time_s / (double)phase->marks,
                              &phase->estimate};
    return next + (phase->marks > 0);
}

struct fit_notes phases_estimate(struct phases *phases, const struct evidence *evidence)
{
    struct estimand estimands[MAX_PHASES + 3], *end = estimands;
    for (size_t i = 0; i < phases->count; i++)
        end = add_estimand(end, &phases->list[i], KIND_MARK);
    end = add_estimand(end, &phases->unlisted, KIND_OPEN);
    end = add_estimand(end, &phases->barriers, KIND_AFTER_BARRIER);
    end = add_estimand(end, &phases->after_last_mark, KIND_CLOSE);
    const struct fit_notes notes = estimate_energies(evidence, SUBJECT_SUBSTEPS, estimands, (size_t)(end - estimands));

    /* An only substep has nothing to be told apart from, but the ends of the run. */
    if (phases->count == 1) {
        struct estimate whole = empty_phase.estimate;
        for (const struct estimand *estimand = estimands; estimand < end; estimand++)
            estimate_add(&whole, estimand->estimate);
        estimate_narrow(&phases->list[0].estimate, &whole, estimate_edge_share(evidence));
    }

    /* What a gap or an overrun held back came in at some other mark, and nothing tells which phase it was from.
     * A node's surplus marks are flagged only on the closing row, but may have shifted any phase. */
    for (struct phase *phase = phases->list; phase < phases->list + phases->count; phase++)
        if (phase->doubtful_marks > 0 || phases->start.measures.flags & PM_MPI_FLAG_MISMATCHED_MARK)
            estimate_widen(&phase->estimate, fmax(phases->doubtful_j, evidence->gap_j));
    return notes;
}

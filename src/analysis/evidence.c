#include "analysis/evidence.h"

#include <stdlib.h>
#include <string.h>

#define UNTIMELY_FLAGS (PM_MPI_FLAG_GAP | PM_MPI_FLAG_JUMP | PM_MPI_FLAG_RESTART | PM_MPI_FLAG_HUNG)

struct pooling {
    const struct evidence *evidence;
    enum subject subject;
    const struct estimand *estimands;
    struct pooled *pooled;
    struct fit_problem problem;
    struct presence presences[FIT_LABELS], known;
    struct label_energy node[FIT_LABELS]; /* the total's, on the node at hand */
    double ratios[FIT_LABELS], ratio_squares[FIT_LABELS], ratio_counts[FIT_LABELS];
};

static size_t slot_of(const struct pooling *pooling, const struct fit_stretch_row *stretch)
{
    const size_t other = pooling->problem.labels - 1;
    size_t slot = 0;
    while (slot < other &&
           (pooling->estimands[slot].label != stretch->label || pooling->estimands[slot].kind != stretch->kind))
        slot++;
    return slot;
}

static bool load_presences(struct pooling *pooling, int32_t node)
{
    const struct evidence *evidence = pooling->evidence;
    for (const struct fit_stretch_row *row = evidence->stretches; row < evidence->stretches + evidence->stretch_count;
         row++) {
        if (row->node != node || row->subject != (int8_t)pooling->subject ||
            !isfinite(row->start_s + row->length_s + row->share))
            continue;
        if (!presence_add(&pooling->presences[slot_of(pooling, row)], row->start_s, row->length_s, row->share) ||
            !presence_add(&pooling->known, row->start_s, row->length_s, row->share))
            return false;
    }
    for (size_t slot = 0; slot < FIT_LABELS; slot++)
        presence_complete(&pooling->presences[slot]);
    presence_complete(&pooling->known);
    return true;
}

/* Updates of neighbouring windows make a tick; those with a dropped window between them don't. */
static void load_ticks(struct fit_problem *problem, const struct fit_update_row *first,
                       const struct fit_update_row *end, int32_t sensor)
{
    problem->count = 0;
    for (const struct fit_update_row *row = first, *before = NULL; row < end; row++) {
        if (row->sensor != sensor)
            continue;
        if (before && (int64_t)row->window - before->window <= 1 && !(row->flags & UNTIMELY_FLAGS) &&
            row->energy_j >= before->energy_j)
            problem->ticks[problem->count++] = (struct tick){
                before->time_s, row->time_s, before->meter_time_s, row->meter_time_s, row->energy_j - before->energy_j,
                row->weight,    row->window};
        before = row;
    }
}

static void add_energies(struct label_energy *sums, const struct label_energy *energies, size_t labels)
{
    for (size_t slot = 0; slot < labels; slot++) {
        sums[slot].direct_j += energies[slot].direct_j;
        sums[slot].fitted_j += energies[slot].fitted_j;
        sums[slot].variance += energies[slot].variance;
        sums[slot].systematic_j += energies[slot].systematic_j;
    }
}

static void add_fit(struct pooling *pooling, const struct sensor_row *sensor, const struct fit *fit)
{
    struct pooled *pooled = pooling->pooled;
    if (sensor->in_part && figure_of_domain(sensor->domain) != FIGURE_TOTAL)
        add_energies(pooled->energies[figure_of_domain(sensor->domain)], fit->energies, pooling->problem.labels);
    if (!sensor->counted)
        return;
    add_energies(pooling->node, fit->energies, pooling->problem.labels);
    if (fit->tick_s > pooled->tick_s) {
        pooled->tick_s = fit->tick_s;
        pooled->delay_s = fit->delay_s;
    }
}

static void pool_node(struct pooling *pooling, const struct fit_update_row *first, const struct fit_update_row *end)
{
    const struct evidence *evidence = pooling->evidence;
    const bool loaded = load_presences(pooling, first->node);
    memset(pooling->node, 0, sizeof pooling->node);
    for (size_t i = 0; loaded && i < evidence->sensor_count; i++) {
        const struct sensor_row *sensor = &evidence->sensors[i];
        struct fit fit;
        if (sensor->node != first->node || !(sensor->tick_s > 0 && sensor->tick_s < 10))
            continue;
        load_ticks(&pooling->problem, first, end, (int32_t)i);
        pooling->problem.nominal_tick_s = sensor->tick_s;
        pooling->problem.averages = strcmp(sensor->method, "integrated") == 0;
        if (pooling->problem.averages)
            pooling->problem.nominal_tick_s = fmax(sensor->tick_s, 0.05);
        if (fit_sensor(&pooling->problem, &fit))
            add_fit(pooling, sensor, &fit);
    }
    add_energies(pooling->pooled->energies[FIGURE_TOTAL], pooling->node, FIT_LABELS);
    for (size_t slot = 0; slot < FIT_LABELS; slot++) {
        const double ratio = pooling->node[slot].fitted_j / pooling->node[slot].direct_j;
        if (isfinite(ratio)) {
            pooling->ratios[slot] += ratio;
            pooling->ratio_squares[slot] += ratio * ratio;
            pooling->ratio_counts[slot]++;
        }
        presence_destroy(&pooling->presences[slot]);
    }
    presence_destroy(&pooling->known);
}

static double shortest_that_matters(const struct estimand *estimands, size_t count)
{
    double shortest_s = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (estimands[i].direct_j[FIGURE_TOTAL] >= 0.02 * estimands[0].direct_j[FIGURE_TOTAL])
            shortest_s = fmin(shortest_s, estimands[i].length_s);
    return shortest_s;
}

void evidence_pool(const struct evidence *evidence, enum subject subject, const struct estimand *estimands,
                   size_t count, struct pooled *pooled)
{
    *pooled = (struct pooled){.delay_s = NAN};
    struct pooling pooling = {.evidence = evidence, .subject = subject, .estimands = estimands, .pooled = pooled};
    pooling.problem = (struct fit_problem){.labels = min_size(count, OTHER_LABELS) + 1,
                                           .presences = pooling.presences,
                                           .known = &pooling.known,
                                           .ticks = calloc(evidence->update_count + 1, sizeof(struct tick)),
                                           .shortest_s = shortest_that_matters(estimands, count)};
    const struct fit_update_row *last = evidence->updates + evidence->update_count;
    for (const struct fit_update_row *first = evidence->updates, *end; pooling.problem.ticks && first < last;
         first = end) {
        for (end = first; end < last && end->node == first->node && end->subject == first->subject;)
            end++;
        if (first->subject == (int8_t)subject)
            pool_node(&pooling, first, end);
    }
    free(pooling.problem.ticks);
    for (size_t slot = 0; slot < FIT_LABELS; slot++) {
        const double n = pooling.ratio_counts[slot],
                     scatter = pooling.ratio_squares[slot] - pow(pooling.ratios[slot], 2) / n;
        if (n > 1 && n < evidence->nodes)
            pooled->node_error[slot] = sqrt(fmax(0, scatter) / (n - 1) / n * (1 - n / evidence->nodes));
    }
}

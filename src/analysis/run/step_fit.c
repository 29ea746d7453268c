#include "analysis/run/step_fit.h"

#include "common/store/reader.h"

#include <stdlib.h>

/* A smaller change to a substep would not show in a plot. */
#define LEAST_CORRECTION 0.005

/* The blur reaches about a tick into each end of a stretch. */
enum { BLURRED_TICKS = 2 };

struct correcting {
    const struct phases *phases;
    double blurred_s;
    struct phase_sums {
        double direct_j, blurred_j; /* of its marks that are not doubtful */
    } sums[MAX_PHASES];

    struct record start; /* of the stretch in progress */
    uint32_t flags;      /* since then */
    double added_j;
    struct steps steps;
};

/* What one mark ends. */
struct stretch_of_phase {
    const struct phase *phase; /* NULL if the row ends no listed substep, or a doubtful one */
    double direct_j, blurred_j;
};

static double correction_of(const struct phase *phase)
{
    const double share = phase->estimate.energy_j[COMPONENT_TOTAL] / phase->energy_j[COMPONENT_TOTAL] - 1;
    return isfinite(share) ? share : 0;
}

static int by_substep(const void *substep, const void *phase)
{
    const int32_t wanted = *(const int32_t *)substep, own = ((const struct phase *)phase)->substep;
    return (wanted > own) - (wanted < own);
}

static struct stretch_of_phase pass_row(struct correcting *correcting, const struct record *row)
{
    const struct phases *phases = correcting->phases;
    struct stretch_of_phase stretch = {0};
    correcting->flags |= row->measures.flags;
    if (row->kind == KIND_TIMED)
        return stretch;
    stretch.direct_j = row->measures.energy_j[COMPONENT_TOTAL] - correcting->start.measures.energy_j[COMPONENT_TOTAL];
    stretch.blurred_j = stretch.direct_j * fmin(1, correcting->blurred_s / (row->time_s - correcting->start.time_s));
    if ((row->kind == KIND_MARK || row->kind == KIND_BEFORE_BARRIER) && !(correcting->flags & MISPLACING_FLAGS) &&
        stretch.blurred_j > 0)
        stretch.phase = bsearch(&row->substep, phases->list, phases->count, sizeof *phases->list, by_substep);
    correcting->start = *row;
    correcting->flags = row->measures.flags;
    return stretch;
}

static bool sum_up(const void *rows, size_t count, void *context)
{
    struct correcting *correcting = context;
    for (const struct record *row = rows; row < (const struct record *)rows + count; row++) {
        if (isnan(row->time_s))
            return false;
        const struct stretch_of_phase stretch = pass_row(correcting, row);
        if (stretch.phase) {
            correcting->sums[stretch.phase - correcting->phases->list].direct_j += stretch.direct_j;
            correcting->sums[stretch.phase - correcting->phases->list].blurred_j += stretch.blurred_j;
        }
    }
    return true;
}

/* A substep's correction is shared among its stretches by their blurred energy, so a long one keeps what was
 * measured in its middle. */
static bool add_steps(const void *rows, size_t count, void *context)
{
    struct correcting *correcting = context;
    for (const struct record *row = rows; row < (const struct record *)rows + count; row++) {
        if (isnan(row->time_s))
            return false;
        const struct stretch_of_phase stretch = pass_row(correcting, row);
        if (stretch.phase) {
            const struct phase_sums *sums = &correcting->sums[stretch.phase - correcting->phases->list];
            correcting->added_j += fmax(-stretch.direct_j, correction_of(stretch.phase) * sums->direct_j *
                                                               stretch.blurred_j / sums->blurred_j);
        }
        struct record corrected = *row;
        corrected.measures.energy_j[COMPONENT_TOTAL] += correcting->added_j;
        steps_add(&correcting->steps, &corrected, 1);
    }
    return true;
}

void step_fit_apply(struct result *result)
{
    const struct phases *phases = &result->phases;
    bool is_needed = false;
    for (const struct phase *phase = phases->list; phase < phases->list + phases->count; phase++)
        is_needed |= fabs(correction_of(phase)) > LEAST_CORRECTION;
    struct correcting *correcting = is_needed && result->steps.count > 1 ? calloc(1, sizeof *correcting) : NULL;
    if (!correcting)
        return;
    correcting->phases = phases;
    correcting->blurred_s = BLURRED_TICKS * meters_longest_tick(result->sensors, result->sensor_count);
    if (correcting->blurred_s > 0 && reader_scan(result->reader, &records_table, sum_up, correcting) &&
        reader_scan(result->reader, &records_table, add_steps, correcting)) {
        steps_free(&result->steps);
        result->steps = correcting->steps;
        result->steps.is_fitted = true;
    } else {
        steps_free(&correcting->steps);
    }
    free(correcting);
}

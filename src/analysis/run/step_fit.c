#include "analysis/run/step_fit.h"

#include "common/store/result_reader.h"

#include <stdlib.h>

/* A smaller change to a substep would not show in a plot. */
#define LEAST_CORRECTION 0.005

/* A meter blurs about one tick at each end of a visit. */
enum { BLURRED_TICKS = 2 };

struct correcting {
    const struct substeps *substeps;
    double blurred_s;
    struct substep_sums {
        double direct_j, blurred_j; /* over the substep's visits that are not doubtful */
    } sums[MAX_SUBSTEPS];

    struct record start; /* the row that began the visit in progress */
    uint32_t flags;      /* of the rows since `start` */
    double added_j;      /* the sum of the corrections so far */
    struct steps steps;
};

/* The visit to a substep that one mark ends. `blurred_j` is the energy near its ends. */
struct substep_visit {
    const struct substep *substep; /* NULL if the row ends no listed substep, or its energy is doubtful */
    double direct_j, blurred_j;
};

static double correction_of(const struct substep *substep)
{
    const double share = substep->estimate.energy_j[COMPONENT_TOTAL] / substep->energy_j[COMPONENT_TOTAL] - 1;
    return isfinite(share) ? share : 0;
}

static int by_number(const void *number, const void *substep)
{
    const int32_t wanted = *(const int32_t *)number, own = ((const struct substep *)substep)->substep;
    return (wanted > own) - (wanted < own);
}

static struct substep_visit pass_row(struct correcting *correcting, const struct record *row)
{
    const struct substeps *substeps = correcting->substeps;
    struct substep_visit visit = {0};
    correcting->flags |= row->measures.flags;
    if (row->kind == KIND_TIMED)
        return visit;
    visit.direct_j = row->measures.energy_j[COMPONENT_TOTAL] - correcting->start.measures.energy_j[COMPONENT_TOTAL];
    visit.blurred_j = visit.direct_j * fmin(1, correcting->blurred_s / (row->time_s - correcting->start.time_s));
    if ((row->kind == KIND_MARK || row->kind == KIND_BEFORE_BARRIER) && !(correcting->flags & MISPLACING_FLAGS) &&
        visit.blurred_j > 0)
        visit.substep = bsearch(&row->substep, substeps->list, substeps->count, sizeof *substeps->list, by_number);
    correcting->start = *row;
    correcting->flags = row->measures.flags;
    return visit;
}

static bool sum_up(const void *rows, size_t count, void *context)
{
    struct correcting *correcting = context;
    for (const struct record *row = rows; row < (const struct record *)rows + count; row++) {
        if (isnan(row->time_s))
            return false;
        const struct substep_visit visit = pass_row(correcting, row);
        if (visit.substep) {
            correcting->sums[visit.substep - correcting->substeps->list].direct_j += visit.direct_j;
            correcting->sums[visit.substep - correcting->substeps->list].blurred_j += visit.blurred_j;
        }
    }
    return true;
}

/* A substep's correction is shared among its visits by their blurred energy, so a long visit keeps what was measured in
 * its middle. */
static bool add_steps(const void *rows, size_t count, void *context)
{
    struct correcting *correcting = context;
    for (const struct record *row = rows; row < (const struct record *)rows + count; row++) {
        if (isnan(row->time_s))
            return false;
        const struct substep_visit visit = pass_row(correcting, row);
        if (visit.substep) {
            const struct substep_sums *sums = &correcting->sums[visit.substep - correcting->substeps->list];
            correcting->added_j += fmax(-visit.direct_j, correction_of(visit.substep) * sums->direct_j *
                                                             visit.blurred_j / sums->blurred_j);
        }
        struct record corrected = *row;
        corrected.measures.energy_j[COMPONENT_TOTAL] += correcting->added_j;
        steps_add(&correcting->steps, &corrected, 1);
    }
    return true;
}

void step_fit_apply(struct result *result)
{
    const struct substeps *substeps = &result->substeps;
    bool is_needed = false;
    for (const struct substep *substep = substeps->list; substep < substeps->list + substeps->count; substep++)
        is_needed |= fabs(correction_of(substep)) > LEAST_CORRECTION;
    struct correcting *correcting = is_needed && result->steps.count > 1 ? calloc(1, sizeof *correcting) : NULL;
    if (!correcting)
        return;
    correcting->substeps = substeps;
    correcting->blurred_s = BLURRED_TICKS * meters_longest_tick(result->sensors, result->sensor_count);
    if (correcting->blurred_s > 0 && result_reader_scan(result->reader, &records_table, sum_up, correcting) &&
        result_reader_scan(result->reader, &records_table, add_steps, correcting)) {
        steps_free(&result->steps);
        result->steps = correcting->steps;
        result->steps.is_fitted = true;
    } else {
        steps_free(&correcting->steps);
    }
    free(correcting);
}

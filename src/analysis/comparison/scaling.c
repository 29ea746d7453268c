#include "analysis/comparison/scaling.h"

#include <stdlib.h>

/* With efficiency this near to 1 at every size, any dynamic share fits. */
#define LEAST_LOSS 0.01

static double within_0_and_1(double share)
{
    return isnan(share) ? NAN : fmin(1, fmax(0, share));
}

/* 1 / t, where t is the parallel efficiency in scaling.h. */
static double inefficiency(const struct scaling_point *base, double size, double time_s)
{
    return size * time_s / (base->size * base->time_s);
}

struct scaling_law scaling_fit(const struct scaling_point *points, size_t count)
{
    const struct scaling_point *base = points;
    double time_products = 0, time_squares = 0, energy_products = 0, energy_squares = 0;
    for (const struct scaling_point *point = points + 1; point < points + count; point++) {
        const double time = point->time_s / base->time_s, energy = point->energy_j / base->energy_j;
        const double ideal = base->size / point->size, loss = inefficiency(base, point->size, point->time_s) - 1;
        if (!isfinite(time + energy) || time <= 0)
            continue;
        /* Errors are relative, so that the largest runs count as much as the smallest. */
        time_products += (time - ideal) * (1 - ideal) / (time * time);
        time_squares += (1 - ideal) * (1 - ideal) / (time * time);
        energy_products += (energy - 1) * loss;
        energy_squares += loss * loss;
    }
    struct scaling_law law = {.base = *base,
                              .serial_share = within_0_and_1(time_products / time_squares),
                              .dynamic_share = NAN,
                              .worst_error = NAN};
    if (energy_squares > LEAST_LOSS * LEAST_LOSS)
        law.dynamic_share = within_0_and_1(1 - energy_products / energy_squares);
    for (const struct scaling_point *point = points + 1; point < points + count; point++)
        law.worst_error =
            fmax(law.worst_error, fabs(scaling_energy(&law, point->size, point->time_s) / point->energy_j - 1));
    return law;
}

double scaling_energy(const struct scaling_law *law, double size, double time_s)
{
    const double loss = inefficiency(&law->base, size, time_s) - 1;
    if (isnan(law->dynamic_share) && fabs(loss) <= 2 * LEAST_LOSS)
        return law->base.energy_j;
    return law->base.energy_j * (1 + (1 - law->dynamic_share) * loss);
}

struct scaling_point scaling_predict(const struct scaling_law *law, double size)
{
    const double time_s = law->base.time_s * (law->serial_share + (1 - law->serial_share) * law->base.size / size);
    return (struct scaling_point){.size = size, .time_s = time_s, .energy_j = scaling_energy(law, size, time_s)};
}

static double size_of(const struct compared_run *run, bool in_nodes)
{
    return in_nodes ? run->attributes.nodes : (double)run->attributes.ranks * run->attributes.threads_per_rank;
}

static int by_size(const void *a, const void *b, void *in_nodes)
{
    return compare_descending(size_of((*(const struct group *const *)b)->runs[0], *(bool *)in_nodes),
                              size_of((*(const struct group *const *)a)->runs[0], *(bool *)in_nodes));
}

const char *series_form(struct series *series, const struct groups *groups)
{
    *series = (struct series){.groups = calloc(groups->count + 1, sizeof(const struct group *)),
                              .points = calloc(groups->count + 1, sizeof *series->points),
                              .count = groups->count};
    if (!series->groups || !series->points)
        return "out of memory";
    bool in_nodes = true;
    for (size_t i = 0; i < groups->count; i++) {
        series->groups[i] = &groups->list[i];
        in_nodes &= size_of(groups->list[i].runs[0], false) == size_of(groups->list[0].runs[0], false);
    }
    series->unit = in_nodes ? "nodes" : "cores";
    qsort_r(series->groups, series->count, sizeof(const struct group *), by_size, &in_nodes);
    for (size_t i = 0; i < series->count; i++) {
        const struct group *group = series->groups[i];
        const double size = series->points[i].size = size_of(group->runs[0], in_nodes);
        if (size <= 0)
            return "a log does not say how large its job was";
        for (size_t run = 1; run < group->count; run++)
            if (size_of(group->runs[run], in_nodes) != size)
                return "a group has runs of different sizes. Group them --by nodes,ranks,threads";
        if (i > 0 && size == series->points[i - 1].size)
            return "two groups have the same size. Give it the runs of one build and case, at different sizes";
    }
    return series->count < 2 ? "it needs runs of at least two sizes" : NULL;
}

void series_free(struct series *series)
{
    free(series->groups);
    free(series->points);
}

struct scaling_law series_fit(struct series *series, enum phase_kind kind, const char *name)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct group *group = series->groups[i];
        struct scaling_point *point = &series->points[i];
        if (name) {
            const struct phase_cost *phase = group_phase(group, kind, name);
            point->time_s = phase ? phase->time_s : NAN;
            point->energy_j = phase ? phase->energy_j : NAN;
        } else {
            point->time_s = group->costs[COST_TIME].mean;
            point->energy_j = group->costs[COST_ENERGY].mean;
        }
    }
    return scaling_fit(series->points, series->count);
}

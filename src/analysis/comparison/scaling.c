#include "analysis/comparison/scaling.h"

#include <stdlib.h>

/* With efficiency this near to 1 at every size, any dynamic share fits. */
#define LEAST_LOSS 0.01

static double within_0_and_1(double share)
{
    return isnan(share) ? NAN : fmin(1, fmax(0, share));
}

/* No run of a weak series takes less than this share of the base's time. */
#define LEAST_WEAK_TIME 0.9

/* By what share a point's static energy exceeds the base's. */
static double static_excess(const struct scaling_point *base, const struct scaling_point *point)
{
    return point->nodes * point->time_s / (base->nodes * base->time_s) - 1;
}

bool scaling_is_weak(const struct scaling_point *points, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (points[i].time_s < LEAST_WEAK_TIME * points->time_s)
            return false;
    return true;
}

struct scaling_law scaling_fit(const struct scaling_point *points, size_t count, bool is_weak)
{
    const struct scaling_point *base = points;
    struct scaling_law law = {*base, points[count - 1], is_weak, NAN, NAN, NAN, NAN};
    double time_products = 0, time_squares = 0, energy_products = 0, energy_squares = 0;
    if (is_weak)
        return law;
    for (const struct scaling_point *point = points + 1; point < points + count; point++) {
        const double time = point->time_s / base->time_s, energy = point->energy_j / base->energy_j;
        const double ideal = base->size / point->size, excess = static_excess(base, point);
        if (!isfinite(time + energy) || time <= 0)
            continue;
        /* Errors are relative, so that the largest runs count as much as the smallest. */
        time_products += (time - ideal) * (1 - ideal) / (time * time);
        time_squares += (1 - ideal) * (1 - ideal) / (time * time);
        energy_products += (energy - 1) * excess;
        energy_squares += excess * excess;
    }
    law.serial_share = within_0_and_1(time_products / time_squares);
    if (energy_squares > LEAST_LOSS * LEAST_LOSS)
        law.dynamic_share = within_0_and_1(1 - energy_products / energy_squares);
    double time_error = NAN, energy_error = NAN;
    for (const struct scaling_point *point = points + 1; point < points + count; point++) {
        time_error = fmax(time_error, fabs(scaling_predict(&law, point->size).time_s / point->time_s - 1));
        energy_error = fmax(energy_error, fabs(scaling_energy(&law, point) / point->energy_j - 1));
    }
    law.worst_time_error = time_error;
    law.worst_error = energy_error;
    law.serial_share = time_error > WORST_FIT ? NAN : law.serial_share;
    law.dynamic_share = energy_error > WORST_FIT ? NAN : law.dynamic_share;
    return law;
}

double scaling_energy(const struct scaling_law *law, const struct scaling_point *point)
{
    const double excess = static_excess(&law->base, point);
    if (law->is_weak || law->worst_error > WORST_FIT)
        return NAN;
    if (isnan(law->dynamic_share) && fabs(excess) <= 2 * LEAST_LOSS)
        return law->base.energy_j;
    return law->base.energy_j * (1 + (1 - law->dynamic_share) * excess);
}

struct scaling_point scaling_predict(const struct scaling_law *law, double size)
{
    const struct scaling_point *base = &law->base, *last = &law->last;
    struct scaling_point point = {
        .size = size,
        .nodes = last->nodes == base->nodes ? base->nodes : fmax(base->nodes, last->nodes * size / last->size),
        .time_s = base->time_s * (law->serial_share + (1 - law->serial_share) * base->size / size)};
    point.energy_j = scaling_energy(law, &point);
    return point;
}

double scaling_efficiency(const struct scaling_law *law, const struct scaling_point *point)
{
    return law->base.time_s / point->time_s * (law->is_weak ? 1 : law->base.size / point->size);
}

double scaling_relative_energy(const struct scaling_law *law, const struct scaling_point *point)
{
    return point->energy_j / law->base.energy_j * (law->is_weak ? law->base.size / point->size : 1);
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
        series->points[i].nodes = fmax(1, group->runs[0]->attributes.nodes);
        series->points[i].time_s = group->costs[COST_TIME].mean;
        if (size <= 0)
            return "a log does not say how large its job was";
        for (size_t run = 1; run < group->count; run++)
            if (size_of(group->runs[run], in_nodes) != size)
                return "a group has runs of different sizes. Group them --by nodes,ranks,threads";
        if (i > 0 && size == series->points[i - 1].size)
            return "two groups have the same size. Give it the runs of one build and case, at different sizes";
    }
    series->is_weak = scaling_is_weak(series->points, series->count);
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
    return scaling_fit(series->points, series->count, series->is_weak);
}

#include "analysis/comparison/changes.h"

#include <string.h>

static struct change change_between(struct uncertain own, struct uncertain base)
{
    struct change change = {.share = NAN, .low = NAN, .high = NAN, .chance = NAN};
    if (!(base.value > 0))
        return change;
    ratio_interval(own, base, &change.low, &change.high);
    change.share = own.value / base.value - 1;
    change.low -= 1;
    change.high -= 1;
    return change;
}

static struct uncertain cost_with_noise(const struct group *group, enum cost cost, double noise)
{
    const double mean = group->costs[cost].mean;
    const double joules = group->costs[COST_ENERGY].mean;
    if (isnan(noise) && (cost == COST_ENERGY || cost == COST_ENERGY_PER_WORK))
        return (struct uncertain){mean, mean * (1 - group->low_j / joules), mean * (group->high_j / joules - 1)};
    return (struct uncertain){mean, noise, noise};
}

struct change change_of_group(const struct group *group, const struct group *base, enum cost cost)
{
    const struct difference difference = moments_compare(&group->costs[cost], &base->costs[cost]);
    struct change change = change_between(cost_with_noise(group, cost, difference.half_widths[0]),
                                          cost_with_noise(base, cost, difference.half_widths[1]));
    change.chance = difference.chance;
    change.verdict = difference.verdict;
    return change;
}

static struct uncertain energy_with_noise(const struct phase_cost *phase, double noise_j)
{
    noise_j = add_measured(noise_j, 0);
    return (struct uncertain){phase->energy_j, hypot(noise_j, phase->energy_j - phase->low_j),
                              hypot(noise_j, phase->high_j - phase->energy_j)};
}

struct change change_of_phase(const struct phase_cost *phase, const struct phase_cost *base)
{
    if (!phase || !base)
        return change_between((struct uncertain){0}, (struct uncertain){0});
    const struct difference difference = moments_compare(&phase->energies, &base->energies);
    return change_between(energy_with_noise(phase, difference.half_widths[0]),
                          energy_with_noise(base, difference.half_widths[1]));
}

static double exclusive_joules(const struct group *group, enum phase_kind kind, const char *name)
{
    const struct phase_cost *phase = group_phase(group, kind, name);
    return phase ? phase->exclusive_j : 0;
}

const char *most_changed_phase(const struct group *group, const struct group *base, enum phase_kind kind,
                               double *joules)
{
    const struct group *const both[] = {group, base};
    const char *most_changed = NULL;
    *joules = 0;
    if (group->phase_counts[kind] * base->phase_counts[kind] < 2)
        return NULL;
    for (size_t side = 0; side < COUNT_OF(both); side++) {
        for (size_t i = 0; i < both[side]->phase_counts[kind]; i++) {
            const char *name = both[side]->phases[kind][i].name;
            const double difference_j = exclusive_joules(group, kind, name) - exclusive_joules(base, kind, name);
            if (fabs(difference_j) > fabs(*joules) && strcmp(name, NO_SAMPLE) != 0) {
                most_changed = name;
                *joules = difference_j;
            }
        }
    }
    return most_changed;
}

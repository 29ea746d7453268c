#include "analysis/run/regions.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A run whose ends are less certain than this is too short for its measured energy to bound anything. */
#define SHORT_RUN_EDGE_SHARE 0.2

static const struct estimate nothing = NO_ESTIMATE;

static bool is_row(int32_t number, size_t count)
{
    return number >= 0 && (size_t)number < count;
}

bool regions_are_consistent(const struct regions *regions)
{
    for (size_t i = 1; i < regions->path_count; i++)
        if (!is_row(regions->paths[i].parent, regions->path_count) || !is_row(regions->paths[i].region, regions->count))
            return false;
    for (size_t i = 0; i < regions->meter_count; i++)
        if (!is_row(regions->meters[i].region, regions->count))
            return false;
    return regions->count == 0 || regions->path_count > 0;
}

/* Makes an estimand of each path's exclusive energy. Each call of an inner path cuts the exclusive time once more, so
 * `length_s` first counts those spans, and then becomes their mean length. */
static void describe_paths(const struct regions *regions, double time_s, struct estimand *estimands,
                           struct estimate *estimates)
{
    const struct region_row *paths = regions->paths;
    for (size_t i = 0; i < regions->path_count; i++)
        estimands[i] = (struct estimand){.label = (int32_t)i,
                                         .direct_j = paths[i].exclusive.energy_j,
                                         .length_s = i ? (double)paths[i].calls : 1,
                                         .estimate = &estimates[i]};
    for (size_t i = 1; i < regions->path_count; i++)
        estimands[paths[i].parent].length_s += (double)paths[i].calls / (paths[i].parent ? 1 : paths[i].threads);
    const double outside_s =
        time_s * paths[0].exclusive.energy_j[COMPONENT_TOTAL] / paths[0].inclusive.energy_j[COMPONENT_TOTAL];
    for (size_t i = 0; i < regions->path_count; i++)
        estimands[i].length_s = (i ? paths[i].total_exclusive_time_s : outside_s) / estimands[i].length_s;
}

static int by_falling_energy(const void *a, const void *b)
{
    const struct region *first = *(const struct region *const *)a, *second = *(const struct region *const *)b;
    const int by_energy =
        compare_descending(first->inclusive.energy_j[COMPONENT_TOTAL], second->inclusive.energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : compare_descending(first->row->total_time_s, second->row->total_time_s);
}

static void sort_by_energy(struct regions *regions)
{
    for (size_t i = 0; i < regions->count; i++)
        regions->by_energy[i] = &regions->list[i];
    qsort(regions->by_energy, regions->count, sizeof(const struct region *), by_falling_energy);
}

/* The energy outside any region is the rest of the measured energy, so it can't be more than the whole. */
static void bound_outside(struct estimate *outside, const struct estimate *whole, double edge_share)
{
    estimate_narrow(outside, whole, edge_share);
    for (int component = 0; edge_share < SHORT_RUN_EDGE_SHARE && component < COMPONENT_COUNT; component++)
        if (outside->high_j[component] > whole->energy_j[component])
            outside->high_j[component] = fmax(outside->energy_j[component], whole->energy_j[component]);
}

bool regions_estimate(struct regions *regions, const struct fit_input *input, struct fit_notes *notes)
{
    const double edge_share = estimate_edge_share(input);
    regions->outside = nothing;
    regions->outside_static_j = NAN;
    regions->list = calloc(regions->count + 1, sizeof *regions->list);
    struct estimand *estimands = calloc(regions->path_count + 1, sizeof *estimands);
    struct estimate *estimates = calloc(regions->path_count + 1, sizeof *estimates), whole = nothing;
    regions->by_energy = calloc(regions->count + 1, sizeof(const struct region *));
    const bool usable =
        regions->list && regions->by_energy && estimands && estimates && regions_are_consistent(regions);
    for (size_t i = 0; usable && i < regions->count; i++)
        regions->list[i] = (struct region){.row = &regions->rows[i], .inclusive = nothing, .exclusive = nothing};
    if (usable && regions->path_count > 0) {
        describe_paths(regions, input->time_s, estimands, estimates);
        *notes = estimate_energies(input, SUBJECT_REGIONS, estimands, regions->path_count);
        regions->outside = whole = estimates[0];
        regions->outside_static_j = regions->paths[0].exclusive.static_j;
    }
    for (size_t i = 1; usable && i < regions->path_count; i++) {
        estimate_add(&whole, &estimates[i]);
        estimate_add(&regions->list[regions->paths[i].region].exclusive, &estimates[i]);
        for (size_t above = i, depth = 0; above != 0 && depth < MAX_REGION_DEPTH;
             above = (size_t)regions->paths[above].parent, depth++)
            if (regions->paths[above].outermost)
                estimate_add(&regions->list[regions->paths[above].region].inclusive, &estimates[i]);
    }
    for (size_t i = 0; usable && i < regions->count; i++) {
        estimate_narrow(&regions->list[i].inclusive, &whole, edge_share);
        estimate_widen(&regions->list[i].inclusive, input->gap_j);
        estimate_widen(&regions->list[i].exclusive, input->gap_j);
    }
    bound_outside(&regions->outside, &whole, edge_share);
    estimate_widen(&regions->outside, input->gap_j);
    if (usable)
        sort_by_energy(regions);
    free(estimates);
    free(estimands);
    return usable;
}

void regions_free(struct regions *regions)
{
    free(regions->rows);
    free(regions->paths);
    free(regions->meters);
    free(regions->list);
    free(regions->by_energy);
}

struct region_name region_name(const struct region_row *row)
{
    struct region_name name;
    text_format(name.text, sizeof name.text, row->variant[0] ? "%s [%s]" : "%s%s", row->name, row->variant);
    return name;
}

struct estimate regions_waiting(const struct regions *regions)
{
    struct estimate sum = nothing;
    for (const struct region *region = regions->list; region < regions->list + regions->count; region++)
        if (region_is_wait(region))
            estimate_add(&sum, &region->exclusive);
    return sum;
}

double regions_correction(const struct regions *regions, const struct region_meter_row *meter)
{
    const struct region *region = &regions->list[meter->region];
    const enum component component = component_of_domain(meter->domain);
    const double ratio = region->inclusive.energy_j[component] / region->row->inclusive.energy_j[component];
    return isfinite(ratio) ? ratio : 1;
}

size_t regions_views(const struct regions *regions, const struct region *region, struct source_view *views)
{
    size_t count = 0;
    for (int domain = 0; domain < DOMAIN_DETAIL; domain++) {
        for (const struct region_meter_row *meter = regions->meters; meter < regions->meters + regions->meter_count;
             meter++) {
            if (&regions->list[meter->region] != region || strcmp(meter->domain, domain_name((enum domain)domain)) != 0)
                continue;
            struct source_view *view = views;
            while (view < views + count && (view->route != meter->route || strcmp(view->domain, meter->domain) != 0 ||
                                            strcmp(view->source, meter->source) != 0))
                view++;
            if (view == views + MAX_SOURCE_VIEWS)
                continue;
            if (view == views + count)
                views[count++] =
                    (struct source_view){.source = meter->source, .domain = meter->domain, .route = meter->route};
            view->energy_j += meter->energy_j;
            view->exclusive_energy_j += meter->exclusive_energy_j;
        }
    }
    return count;
}

/* A run's regions, with their energies corrected by the fit. */
#ifndef ANALYSIS_RUN_REGIONS_H
#define ANALYSIS_RUN_REGIONS_H

#include "analysis/fit/estimate.h"
#include "common/tables/annotation_names.h"

#include <string.h>

struct region {
    const struct region_row *row;
    struct estimate inclusive, exclusive;
};

struct regions {
    struct region_row *rows, *paths;
    struct region_meter_row *meters;
    size_t count, path_count, meter_count;
    struct region *list;             /* one for each of `rows` */
    const struct region **by_energy; /* into `list`, by falling inclusive energy */
    struct estimate outside;         /* the energy outside any region */
    double outside_static_j;
};

/* Whether every row that the paths and meters refer to exists. */
bool regions_are_consistent(const struct regions *regions);

/* The caller loads `rows`, `paths` and `meters`, and this fills in the rest. False if the tables are inconsistent, or
 * memory runs out. regions_free frees the tables too. */
bool regions_estimate(struct regions *regions, const struct fit_input *input, struct fit_notes *notes);
void regions_free(struct regions *regions);

struct region_name {
    char text[REGION_NAME_SIZE + VARIANT_SIZE + 8];
};

/* "solve", or with a variant, "solve [gpu]". */
struct region_name region_name(const struct region_row *row);

/* Whether the region is a blocking MPI call. */
static inline bool region_is_wait(const struct region *region)
{
    return names_a_wait(region->row->name, region->row->variant);
}

/* The exclusive energy of all waits together. NaN if there are none. */
struct estimate regions_waiting(const struct regions *regions);

/* The ratio of fitted to direct inclusive energy, for a meter's region and component. 1 if there is no such ratio. */
double regions_correction(const struct regions *regions, const struct region_meter_row *meter);

enum { MAX_SOURCE_VIEWS = 32 };

/* A region's direct energy in one domain, by one way of measuring it. */
struct source_view {
    const char *source, *domain;
    int8_t route;
    double energy_j, exclusive_energy_j;
};

/* Fills in up to MAX_SOURCE_VIEWS views of a region, in order of domain, and returns their number. */
size_t regions_views(const struct regions *regions, const struct region *region, struct source_view *views);

#endif

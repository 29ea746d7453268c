/* A run's regions, with their energies corrected by the fit. */
#ifndef ANALYSIS_RUN_REGIONS_H
#define ANALYSIS_RUN_REGIONS_H

#include "analysis/fit/estimate.h"

#include <string.h>

struct region {
    const struct region_row *row;
    struct estimate inclusive, exclusive;
};

struct regions {
    struct region_row *rows, *paths;
    struct region_meter_row *meters;
    size_t count, path_count, meter_count;
    struct region *list; /* follows `rows` */
    const struct region **by_energy;
    struct estimate outside;
    double outside_static_j;
};

bool regions_are_consistent(const struct regions *regions);

/* The tables are loaded. False if they are inconsistent, or memory runs out. */
bool regions_estimate(struct regions *regions, const struct evidence *evidence, struct fit_notes *notes);
void regions_free(struct regions *regions);

struct region_name {
    char text[REGION_NAME_SIZE + VARIANT_SIZE + 8];
};

/* "solve", or with a variant, "solve [gpu]". */
struct region_name region_name(const struct region_row *row);

/* Blocking MPI calls, which the launcher makes regions of. */
static inline bool region_is_wait(const struct region *region)
{
    return strncmp(region->row->name, "MPI_", 4) == 0;
}

/* Their sum, which is NaN if there are none. */
struct estimate regions_waiting(const struct regions *regions);

/* How much the fit changed a region's inclusive energy in the domain of one of its meters. */
double regions_correction(const struct regions *regions, const struct region_meter_row *meter);

enum { MAX_SOURCE_VIEWS = 32 };

/* A region's direct energy in one domain, by one way of measuring it. */
struct source_view {
    const char *source, *domain;
    int8_t route;
    double energy_j, exclusive_energy_j;
};

size_t regions_views(const struct regions *regions, const struct region *region, struct source_view *views);

#endif

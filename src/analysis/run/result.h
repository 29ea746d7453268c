/* A run that was read from its file and summed up. */
#ifndef ANALYSIS_RUN_RESULT_H
#define ANALYSIS_RUN_RESULT_H

#include "analysis/run/allocation.h"
#include "analysis/run/callers.h"
#include "analysis/run/conditions.h"
#include "analysis/run/counts.h"
#include "analysis/run/functions.h"
#include "analysis/run/meters.h"
#include "analysis/run/overhead.h"
#include "analysis/run/recurrences.h"
#include "analysis/run/regions.h"
#include "analysis/run/steps.h"
#include "analysis/run/substeps.h"
#include "common/tables/sensor_delays.h"

struct result {
    struct result_reader *reader; /* stays open, for the tables that are too long to load */
    struct run_attributes attributes;
    struct node_row *nodes;
    struct sensor_row *sensors;
    struct event_row *events;
    struct substep_name_row *substep_names;
    struct rank_row *ranks;
    struct region_ranks_row *region_ranks;
    struct hardware_row *hardware;
    size_t node_count, sensor_count, event_count, substep_name_count, rank_count, region_ranks_count, hardware_count;

    struct record last; /* the last row of /records that was written */
    int64_t rows, flagged_rows;
    uint32_t flags;       /* of all rows together */
    double unexplained_j; /* the total less its components, over the nodes that have both */
    double idle_power_w;  /* of the job; NaN unless every measured node has one */
    double edge_share;    /* see estimate_edge_share */
    struct allocation allocation;
    struct conditions conditions;
    struct overhead overhead;
    struct fit_notes fits[SUBJECT_COUNT];
    struct regions regions;
    struct functions functions;
    struct call_tree call_tree;
    struct callers callers;
    struct steps steps;
    struct substep_times substep_times;
    struct counts counts;
    struct substeps substeps;
    struct meter_groups meters;
};

/* Reads whatever run_file_open accepts, and runs the fit. The caller frees the result with result_free. NULL, with the
 * cause in `problem`, if the file can't be read. */
struct result *result_load(const char *path, char *problem, size_t size);

/* The same, with these delays in place of the file's. */
struct result *result_load_with_delays(const char *path, const struct delays *delays, char *problem, size_t size);
void result_free(struct result *result);

static inline double result_joules(const struct result *result)
{
    return result->last.measures.energy_j[COMPONENT_TOTAL];
}

/* The energy that regions are shares of. In an incomplete run, that is the energy up to the checkpoint. */
static inline double result_regions_joules(const struct result *result)
{
    return result->regions.path_count > 0 && !result->attributes.complete
               ? result->regions.paths[0].inclusive.energy_j[COMPONENT_TOTAL]
               : result_joules(result);
}

/* The ends of the 95% interval of the run's energy. */
static inline double result_low_joules(const struct result *result)
{
    return result_joules(result) * (1 - fmin(1, result->edge_share));
}

static inline double result_high_joules(const struct result *result)
{
    return result_joules(result) * (1 + result->edge_share);
}

/* No work unless the run is complete, since the work is that of the whole run. */
static inline struct work run_work(const struct run_attributes *attributes)
{
    return attributes->complete && work_is_known(&attributes->work) ? attributes->work : (struct work){0};
}

/* The host of a row of /nodes, or "?" if there is no such row. */
const char *result_host(const struct result *result, int32_t node);

/* The name that the program gave a substep, or "". */
const char *result_substep_name(const struct result *result, int32_t substep);

/* A substep's number with any name, as in "2 (forces)". */
struct substep_title {
    char text[SUBSTEP_NAME_SIZE + 16];
} result_substep_title(const struct result *result, int32_t substep);

/* The number of nodes on which the job can use less than half of the CPUs. */
size_t result_partly_used_nodes(const struct result *result);

#endif

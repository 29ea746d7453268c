/* A run that was read from its file and summed up. */
#ifndef ANALYSIS_RUN_RESULT_H
#define ANALYSIS_RUN_RESULT_H

#include "analysis/run/counts.h"
#include "analysis/run/functions.h"
#include "analysis/run/meters.h"
#include "analysis/run/phases.h"
#include "analysis/run/regions.h"
#include "analysis/run/steps.h"
#include "common/tables/sensor_delays.h"

struct result {
    struct reader *reader; /* for the long tables */
    struct run_attributes attributes;
    struct node_row *nodes;
    struct sensor_row *sensors;
    struct event_row *events;
    size_t node_count, sensor_count, event_count;

    struct record last; /* the last row that was written */
    int64_t rows, flagged_rows;
    uint32_t flags;
    double unexplained_j; /* the total less its parts, over nodes that have both */
    double idle_power_w;  /* of the job; NaN unless every measured node has one */
    double edge_share;    /* see estimate_edge_share */
    struct fit_notes fits[SUBJECT_COUNT];
    struct regions regions;
    struct functions functions;
    struct steps steps;
    struct counts counts;
    struct phases phases;
    struct meter_groups meters;
};

/* Reads a run, or a log of pm_mpi_lib. NULL, with the cause in `problem`, if the file can't be read. */
struct result *result_load(const char *path, char *problem, size_t size);

/* The same, with these delays in place of the file's. */
struct result *result_load_with_delays(const char *path, const struct delays *delays, char *problem, size_t size);
void result_free(struct result *result);

static inline double result_joules(const struct result *result)
{
    return result->last.measures.energy_j[COMPONENT_TOTAL];
}

/* What its regions are shares of: in an incomplete run, the energy up to its checkpoint. */
static inline double result_regions_joules(const struct result *result)
{
    return result->regions.path_count > 0 && !result->attributes.complete
               ? result->regions.paths[0].inclusive.energy_j[COMPONENT_TOTAL]
               : result_joules(result);
}

/* The ends of its 95% interval. */
static inline double result_low_joules(const struct result *result)
{
    return result_joules(result) * (1 - fmin(1, result->edge_share));
}

static inline double result_high_joules(const struct result *result)
{
    return result_joules(result) * (1 + result->edge_share);
}

/* The host of a node's number, or "?". */
const char *result_host(const struct result *result, int32_t node);

/* Nodes on which the job may run on only some of the CPUs. */
size_t result_partly_used_nodes(const struct result *result);

#endif

/* A run that was read from its file and summed up. */
#ifndef ANALYSIS_RESULT_H
#define ANALYSIS_RESULT_H

#include "analysis/functions.h"
#include "analysis/meters.h"
#include "analysis/phases.h"
#include "analysis/regions.h"

struct result {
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
    double meter_delay_s;
    struct regions regions;
    struct functions functions;
    struct phases phases;
    struct meter_groups meters;
};

/* NULL, with the cause in `problem`, if the file can't be read. */
struct result *result_load(const char *path, char *problem, size_t size);
void result_free(struct result *result);

static inline double result_joules(const struct result *result)
{
    return result->last.measures.energy_j[FIGURE_TOTAL];
}

/* The host of a node's number, or "?". */
const char *result_host(const struct result *result, int32_t node);

/* Nodes on which the job may run on only some of the CPUs. */
size_t result_partly_used_nodes(const struct result *result);

#endif

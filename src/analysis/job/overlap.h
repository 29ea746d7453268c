/* Gives each second of one host to one of the steps that measured it, in O(n log n) time.
 *
 * The second goes to the best measurement. Among equals, the choice makes what is left out as exact as it can be: a
 * stretch that lies inside another is left out whole, and otherwise the one with the finer timeline is cut. */
#ifndef ANALYSIS_JOB_OVERLAP_H
#define ANALYSIS_JOB_OVERLAP_H

#include "common/base/common.h"

#include <stdbool.h>

/* How long after `start_time` a run may have begun: that is rounded down to a second, and taken a little early. */
#define START_TIME_ERROR_S 1.25

enum measurement { MEASURED_NOTHING, MEASURED_BY_MODEL, MEASURED_PARTS, MEASURED_NODE };
enum timeline_detail { TIMELINE_NONE, TIMELINE_CHECKPOINT, TIMELINE_WHOLE };

/* The time for which one step ran on one host. There can be millions. */
struct stretch {
    double start_s, end_s; /* by the host's wall clock */
    double gpu_counter_j;  /* the sum of the counted GPUs' raw counters at its start; NaN if there are none */
    float gpu_w, power_w, coverage;
    uint32_t step, node; /* `node` is its row of /nodes */
    uint32_t meters_key; /* a hash of the names of the counted meters */
    uint16_t meter_count;
    uint8_t measurement, timeline_detail;
    bool has_rough_start; /* from `start_time` */
};

struct overlap_sink {
    /* A part of a measured stretch that another counts instead, in seconds since the stretch's start. */
    void (*cut)(void *context, const struct stretch *stretch, double from_s, double to_s, bool is_whole);
    /* A stretch with a rough start was moved later, to follow the one before it. */
    void (*moved)(void *context, const struct stretch *stretch, double by_s);
    void *context;
};

/* Added up over hosts. */
struct overlap_sums {
    double node_s, measured_node_s; /* where the coverage is known */
    double uncertain_j;             /* by how much rough starts can have changed the total */
    size_t moved;
    bool has_gpu_overlap; /* between stretches whose GPUs could be the same */
    size_t differing;     /* overlaps between stretches with different meters */
    uint32_t differing_steps[2];
};

/* Sorts the stretches. False if memory runs out. */
bool overlap_resolve(struct stretch *stretches, size_t count, const struct overlap_sink *sink,
                     struct overlap_sums *sums);

#endif

/* Gives each second of one host to one of the job steps that measured it, in O(n log n) time.
 *
 * The second goes to the best measurement, and is cut from the others. Among equals, the choice makes the energy that
 * is cut as exact as it can be: an interval that lies inside another is cut whole, and otherwise the interval with the
 * finer timeline is cut. */
#ifndef ANALYSIS_JOB_OVERLAP_H
#define ANALYSIS_JOB_OVERLAP_H

#include "analysis/meter_quality.h"
#include "common/base/common.h"

#include <stdbool.h>

/* How long after its attribute `start_time` a run may have begun. That attribute is rounded down to a second, and is
 * taken a little early. */
#define START_TIME_ERROR_S 1.25

/* In rising order. */
enum timeline_detail { TIMELINE_NONE, TIMELINE_CHECKPOINT, TIMELINE_WHOLE };

/* The time for which one job step ran on one host. There can be millions, so the members are small. */
struct host_interval {
    double start_s, end_s; /* by the host's wall clock */
    double gpu_counter_j;  /* the sum of the counted GPUs' raw counters at the start; NaN if there are none */
    float gpu_w, power_w, coverage;
    uint32_t job_step, node; /* `node` is a row of the job step's /nodes */
    uint32_t meters_key;     /* a hash of the names of the counted meters */
    uint16_t meter_count;
    uint8_t quality, timeline_detail; /* an enum meter_quality, and an enum timeline_detail */
    bool has_rough_start;             /* the start is from `start_time`, and may be START_TIME_ERROR_S early */
};

struct overlap_sink {
    /* Reports a span of a measured interval that another interval counts instead, in seconds since the interval's
     * start. */
    void (*cut)(void *context, const struct host_interval *interval, double from_s, double to_s, bool is_whole);
    /* Reports that an interval with a rough start was moved later, to follow the interval before it. */
    void (*moved)(void *context, const struct host_interval *interval, double by_s);
    void *context;
};

/* Added up over hosts. */
struct overlap_sums {
    double node_s, measured_node_s;  /* where the coverage is known */
    double uncertain_j;              /* by how much rough starts can have changed the total */
    size_t moved;                    /* intervals */
    bool has_gpu_overlap;            /* between intervals whose GPUs could be the same */
    size_t differing;                /* overlaps between intervals with different meters */
    uint32_t differing_job_steps[2]; /* the job steps of the first such overlap */
};

/* Reports one host's cuts and moves to `sink`, and adds to `sums`. It sorts and moves the intervals in place. False if
 * memory runs out. */
bool overlap_resolve(struct host_interval *intervals, size_t count, const struct overlap_sink *sink,
                     struct overlap_sums *sums);

#endif

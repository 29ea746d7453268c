/* Judges one cost of a run, its energy or its time, against the runs of its configuration before it. */
#ifndef ANALYSIS_COMPARISON_TREND_H
#define ANALYSIS_COMPARISON_TREND_H

#include <stdbool.h>
#include <stddef.h>

/* A run's baseline is the median of up to BASELINE_RUNS before it. A drift is looked for in up to DRIFT_RUNS. */
enum { BASELINE_RUNS = 10, DRIFT_RUNS = 50 };

struct past_cost {
    double value; /* positive */
    bool has_jumped;
};

struct trend {
    double change; /* as a share of the baseline; NaN without one */
    double drift;  /* the rise over `drift_runs` runs, if that is over the threshold and beyond the noise; else NaN */
    size_t drift_runs;
    bool has_jumped; /* the change is over the threshold, and beyond the noise */
};

/* `past` has fewer than DRIFT_RUNS costs, the newest first. `threshold` is 0.05 for 5%. */
struct trend trend_judge(double cost, const struct past_cost *past, size_t count, double threshold);

static inline bool trend_regresses(const struct trend *trend)
{
    return trend->has_jumped || trend->drift > 0;
}

#endif

/* Judges whether repeats of a run cost more than those of a baseline, by over a limit and beyond the noise. */
#ifndef ANALYSIS_COMPARISON_GATE_H
#define ANALYSIS_COMPARISON_GATE_H

#include "analysis/comparison/compared_run.h"

/* Runs are too noisy to judge if they may be dearer by this factor beyond the limit, and yet are not shown to be. */
#define GATE_WIDEST_DOUBT 1.5

enum gate_verdict { GATE_PASSED, GATE_WORSE, GATE_NOT_JUDGED };

/* The rise is over `low` with 95% confidence, and likewise under `high`. Both are NaN with one run on each side. */
struct rise {
    double share, low, high;
    enum gate_verdict verdict;
};

/* Takes the logarithms of each side's costs, of which there is at least one. Both sides are taken to be equally noisy.
 * `limit` is 0.05 for 5%. */
struct rise rise_between(const struct moments *logs, const struct moments *baseline_logs, double limit);

struct gate_side {
    const struct compared_run **runs;
    size_t count;
    double energy_j, time_s; /* means */
};

/* The caller sets the first three members. */
struct gate {
    char label[1024];
    struct gate_side runs, baseline;
    struct rise rise;
    char problem[1024];     /* why it is GATE_NOT_JUDGED */
    const char *time_cause; /* why time was judged in place of energy, or NULL */
    const char *work_unit;  /* if the costs are for each unit of work */
    bool is_estimate;

    /* The region, or else the substep or function, whose own cost rose most. Its name is empty if there is none. */
    struct {
        struct phase_title title;
        enum phase_kind kind;
        double before, after; /* in joules, or in seconds with a `time_cause` */
    } growth;
};

/* The baseline's runs have no compared_run_time_flaw. */
void gate_judge(struct gate *gate, double limit);

#endif

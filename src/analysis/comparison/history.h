/* Runs by program and date, each judged against the earlier runs of its configuration. */
#ifndef ANALYSIS_COMPARISON_HISTORY_H
#define ANALYSIS_COMPARISON_HISTORY_H

#include "analysis/comparison/groups.h"

enum { BASELINE_RUNS = 10 };

struct entry {
    const struct digest *run;
    char configuration[LABEL_SIZE]; /* without its program */
    size_t first_alike;             /* the earliest entry of that configuration, program and basis */
    double energy_change,
        time_change; /* from the median of the last sound ones; NaN if there is none or it is flawed */
    bool is_latest;  /* of the sound ones */
};

/* The caller frees them. Runs that began in the same second keep their order. NULL if out of memory. */
struct entry *history_judge(const struct keys *keys, const struct digest *runs, size_t count);

static inline bool entry_regresses(const struct entry *entry, double threshold)
{
    return entry->energy_change > threshold || entry->time_change > threshold;
}

#endif

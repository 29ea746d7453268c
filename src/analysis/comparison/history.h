/* Orders runs by program and date, and judges each against the earlier runs of its configuration. */
#ifndef ANALYSIS_COMPARISON_HISTORY_H
#define ANALYSIS_COMPARISON_HISTORY_H

#include "analysis/comparison/groups.h"

/* A run's baseline is the median of up to this many sound runs before it, of the same program, configuration and
 * basis. */
enum { BASELINE_RUNS = 10 };

struct history_entry {
    const struct compared_run *run;
    char configuration[LABEL_SIZE];    /* without the program */
    size_t first_alike;                /* the index of the earliest entry with this program, configuration and basis */
    double energy_change, time_change; /* as shares of the baseline; NaN without one, or if the run has a flaw */
    bool is_latest;                    /* among the sound entries with the same first_alike */
};

/* Returns an entry for each run, which points into `runs`. The caller frees the list. Runs that began in the same
 * second keep their order. NULL if out of memory. */
struct history_entry *history_judge(const struct keys *keys, const struct compared_run *runs, size_t count);

static inline bool history_entry_regresses(const struct history_entry *entry, double threshold)
{
    return entry->energy_change > threshold || entry->time_change > threshold;
}

#endif

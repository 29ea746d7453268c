/* Orders runs by program and date, and judges each against the earlier runs of its configuration. */
#ifndef ANALYSIS_COMPARISON_HISTORY_H
#define ANALYSIS_COMPARISON_HISTORY_H

#include "analysis/comparison/groups.h"
#include "analysis/comparison/trend.h"

struct history_entry {
    const struct compared_run *run;
    char configuration[LABEL_SIZE];       /* without the program */
    uint64_t configuration_hash;          /* with the program */
    const struct history_entry *previous; /* of the same configuration, or NULL */
    double start_s;                       /* the Unix time; NaN if the run has no date */
    size_t number;                        /* among the runs of its configuration, from 1 */
    size_t first_alike;                   /* the index of the earliest entry with this configuration and basis */
    struct trend energy, time;
    bool is_latest;  /* among the sound entries with the same first_alike */
    bool is_newest;  /* of its configuration, sound or not */
    bool is_current; /* it is the newest, and its configuration is still being run */
};

/* Returns an entry for each run, which points into `runs`. The caller frees the list. Without `keys`, each run's own
 * tags and size make its configuration. Runs that began in the same second keep their order. NULL if out of memory. */
struct history_entry *history_judge(const struct keys *keys, double threshold, const struct compared_run *runs,
                                    size_t count);

/* Lists the keys whose values differ between two runs, as in "commit, nodes", and those that are equal, as in
 * "case,ranks". `keys` may be NULL as above. */
struct key_lists {
    char differing[256], equal[256];
} history_compare_keys(const struct keys *keys, const struct compared_run *run, const struct compared_run *other);

static inline bool history_entry_regresses(const struct history_entry *entry)
{
    return trend_regresses(&entry->energy) || trend_regresses(&entry->time);
}

#endif

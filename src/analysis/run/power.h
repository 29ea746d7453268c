/* A run's power over time, at the resolution of a figure. */
#ifndef ANALYSIS_RUN_POWER_H
#define ANALYSIS_RUN_POWER_H

#include "analysis/run/result.h"

enum { POWER_BINS = 960, MAP_COLUMNS = POWER_BINS / 4, MAP_ROWS = 128, POWER_LEVELS = 1 << 14 };

struct power {
    double time_s, bin_s;                      /* an incomplete run's timeline ends at its checkpoint */
    double watts[COMPONENT_COUNT][POWER_BINS]; /* of the job; NaN where not measured */
    double peak_w[POWER_BINS];                 /* the sum of each counted meter's highest sample */
    bool has_peaks;                            /* peak_w shows something that the bins' means hide */

    /* A heat map of nodes by time, only for a run with a timeline. A cell has the highest power among its row's
     * nodes. */
    size_t map_rows, nodes_per_row;
    float map_w[MAP_ROWS][MAP_COLUMNS];

    /* A histogram of the time at each power, in bins of `level_w`. The powers are those of single nodes if there is a
     * timeline, and otherwise those of the job. */
    double level_w, seconds_at[POWER_LEVELS];
};

/* Reads the timeline, or the records of a run that has none. The caller frees the result. NULL if a complete run's
 * table is damaged, or memory runs out. */
struct power *power_load(const struct result *result);

#endif

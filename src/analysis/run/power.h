/* A run's power over time, at the resolution of a picture. */
#ifndef ANALYSIS_RUN_POWER_H
#define ANALYSIS_RUN_POWER_H

#include "analysis/run/result.h"

enum { POWER_BINS = 960, MAP_COLUMNS = POWER_BINS / 4, MAP_ROWS = 128, POWER_LEVELS = 1 << 14 };

struct power {
    double time_s, bin_s;                      /* an incomplete run's timeline ends at its checkpoint */
    double watts[COMPONENT_COUNT][POWER_BINS]; /* of the job; NaN where it was not measured */
    double peak_w[POWER_BINS];                 /* the sum of each counted meter's highest sample */
    bool has_peaks;                            /* that the means hide */

    /* From the timeline only. A cell has the highest among its row's nodes. */
    size_t map_rows, nodes_per_row;
    float map_w[MAP_ROWS][MAP_COLUMNS];

    /* Time at each level of power: of one node if there is a timeline, and else of the job. */
    double level_w, seconds_at[POWER_LEVELS];
};

/* From the timeline, or from the records of a run that has none. The caller frees it. NULL if a table is damaged. */
struct power *power_load(const struct result *result);

#endif

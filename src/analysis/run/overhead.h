/* What measuring cost a run. */
#ifndef ANALYSIS_RUN_OVERHEAD_H
#define ANALYSIS_RUN_OVERHEAD_H

#include "common/store/result_reader.h"

/* NaN for what was not recorded. */
struct overhead {
    double open_s, in_rank_s; /* the most of any rank */
    double helpers_s;         /* the mean over nodes */
};

/* False if the table is damaged. A file that lacks it gives NaNs. */
bool overhead_load(struct overhead *overhead, struct result_reader *reader);

#endif

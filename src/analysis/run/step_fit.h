/* Carries the fit's correction of each substep over to the steps. A meter blurs a short step with its neighbours, so
 * the differences between rows would not agree with the table of substeps. */
#ifndef ANALYSIS_RUN_STEP_FIT_H
#define ANALYSIS_RUN_STEP_FIT_H

#include "analysis/run/result.h"

/* Replaces the result's steps with corrected steps, which takes two more scans of the records. The steps stay as they
 * are if the fit changed next to nothing, or if a scan fails. */
void step_fit_apply(struct result *result);

#endif

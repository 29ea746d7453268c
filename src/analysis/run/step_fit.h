/* Carries the fit's correction of each substep over to the steps. A meter blurs a short step with its neighbours, so
 * the differences between rows would not agree with the table of substeps. */
#ifndef ANALYSIS_RUN_STEP_FIT_H
#define ANALYSIS_RUN_STEP_FIT_H

#include "analysis/run/result.h"

/* Reads the records again, unless the fit changed nothing. The steps stay as they are if that fails. */
void step_fit_apply(struct result *result);

#endif

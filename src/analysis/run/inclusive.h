/* Each function's energy together with that of the functions that it calls. */
#ifndef ANALYSIS_RUN_INCLUSIVE_H
#define ANALYSIS_RUN_INCLUSIVE_H

#include "analysis/run/subtree_sums.h"

/* Sets the functions' `inclusive` and `inclusive_time_s`. A function that is on a path several times counts once. False
 * if memory runs out. */
bool inclusive_estimate(struct functions *functions, const struct subtree_sums *sums);

#endif

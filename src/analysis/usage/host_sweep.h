/* Goes through the starts and ends of a ledger's runs in order of time, and shares each host among the runs on it. */
#ifndef ANALYSIS_USAGE_HOST_SWEEP_H
#define ANALYSIS_USAGE_HOST_SWEEP_H

#include "analysis/usage/ledger.h"

/* Adds each run's share to its group and its job. The work is in proportion to the runs' nodes, however many runs
 * overlap. False if memory runs out. */
bool host_sweep(struct ledger *ledger);

#endif

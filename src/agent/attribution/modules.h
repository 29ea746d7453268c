/* The programs and libraries that a node's samples and parallel regions are in. */
#ifndef AGENT_ATTRIBUTION_MODULES_H
#define AGENT_ATTRIBUTION_MODULES_H

#include "common/shm/samples.h"
#include "common/tables/table_sums.h"

/* Adds the size and time of each file that has been named since the last call. It may wait for a disk. */
void modules_describe(struct samples *samples);

/* Adds a row for each module to `sums`. */
void modules_list(const struct samples *samples, struct table_sums *sums);

#endif

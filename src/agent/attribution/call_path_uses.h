/* What the samples of each of a node's call paths used. */
#ifndef AGENT_ATTRIBUTION_CALL_PATH_USES_H
#define AGENT_ATTRIBUTION_CALL_PATH_USES_H

#include "common/shm/call_paths.h"
#include "common/tables/table_sums.h"

/* Starts as all zeros. */
struct call_path_uses {
    struct code_use of_path[MAX_CALL_PATHS + 1];
};

/* `path` is an index into the node's list of call paths. */
void call_path_uses_add(struct call_path_uses *uses, uint32_t path, const struct code_use *use);

/* Adds a row for each of the paths to `sums`, or none if there is no memory to sort them. */
void call_path_uses_list(const struct call_path_uses *uses, const struct call_paths *paths, struct table_sums *sums);

#endif

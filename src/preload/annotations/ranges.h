/* Turns the two ways in which programs annotate a stretch of time into regions: push and pop, which nest on one thread;
 * and start and end, which an id ties together. Any thread may call these. */
#ifndef PRELOAD_ANNOTATIONS_RANGES_H
#define PRELOAD_ANNOTATIONS_RANGES_H

#include "common/base/text.h"
#include "common/tables/annotation_names.h"
#include "rank/preload_abi.h"

enum { NVTX_DOMAINS = 28 };

/* Ranges nest only within one of these, and ids are unique only within one. */
enum range_family {
    RANGES_OPENMP,
    RANGES_KOKKOS_REGIONS,
    RANGES_KOKKOS_KERNELS,
    RANGES_ROCTX,
    RANGES_NVTX, /* the first of NVTX_DOMAINS */
    RANGE_FAMILIES = RANGES_NVTX + NVTX_DOMAINS
};

/* `find` gives the functions that are to begin or end a region now, or NULL. Call this before there are threads. */
void ranges_connect(const struct region_calls *(*find)(bool is_for_begin));

/* The `tag` of `annotation` is set here. If its `name` is NULL, the range counts for the nesting but is no region. */
void range_push(enum range_family family, struct annotation annotation);
void range_pop(enum range_family family);

/* How many of the family's ranges this thread has pushed and not popped. */
unsigned range_depth(enum range_family family);

void range_start(enum range_family family, uint64_t id, struct annotation annotation);
void range_end(enum range_family family, uint64_t id);

#endif

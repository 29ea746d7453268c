/* When a thread entered and left its regions, in bounded space. When the list is full, the paths with the most visits
 * keep only every second visit, so that the run stays evenly covered and rare regions keep all their visits. */
#ifndef COMMON_SHM_VISITS_H
#define COMMON_SHM_VISITS_H

#include "common/shm/node_shm.h"

#include <stddef.h>

struct visit {
    int64_t begin, end;
    uint32_t path;
};

struct visits {
    struct visit *list;
    size_t count, capacity;
    int64_t from, until; /* only visits that overlap this span of time are kept */
    struct visit_rate {
        uint64_t seen, mask; /* a visit is kept if seen & mask is 0 */
        size_t kept;         /* how many of the path's visits are in the list */
    } rates[MAX_PATHS];
};

/* Drops every second visit of the most visited paths, and halves the rate at which they keep later visits. Does nothing
 * if no path has two visits. */
void visits_thin(struct visits *visits);

/* Offers a visit, which is kept if its time, its path's rate and the room allow. */
static inline void visits_add(struct visits *visits, struct visit visit)
{
    struct visit_rate *rate = &visits->rates[visit.path];
    if (visit.end < visits->from || visit.begin > visits->until || (rate->seen++ & rate->mask) ||
        visits->count == visits->capacity)
        return;
    visits->list[visits->count++] = visit;
    rate->kept++;
    if (visits->count == visits->capacity)
        visits_thin(visits);
}

#endif

/* When a thread entered and left its regions, in bounded space. When it is full, the paths with most visits keep
 * every second one from then on, so that the run stays evenly covered and rare regions stay whole. */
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
    int64_t from, until; /* only visits that touch this stretch are kept */
    struct visit_rate {
        uint64_t seen, mask; /* a visit is kept if seen & mask is 0 */
        size_t kept;
    } rates[MAX_PATHS];
};

/* Makes room, unless there are as many paths as visits. */
void visits_thin(struct visits *visits);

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

#include "agent/meter/episodes.h"

#include <math.h>

void episodes_add(struct episodes *episodes, int64_t from, int64_t to, uint32_t flags, double value)
{
    struct flagged_period *last = &episodes->list[episodes->count ? episodes->count - 1 : 0];
    if (episodes->count == MAX_EPISODES || (episodes->count > 0 && last->to == from && isnan(value))) {
        last->to = to;
        last->affected += to - from;
        last->flags |= flags;
        last->value = value;
    } else {
        episodes->list[episodes->count++] =
            (struct flagged_period){.from = from, .to = to, .affected = to - from, .flags = flags, .value = value};
    }
}

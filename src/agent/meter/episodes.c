#include "agent/meter/episodes.h"

#include <math.h>

void episodes_add(struct episodes *episodes, int64_t from, int64_t to, uint32_t flags, double value)
{
    struct episode *last = &episodes->list[episodes->count ? episodes->count - 1 : 0];
    if (episodes->count == MAX_EPISODES || (episodes->count > 0 && last->to == from && isnan(value)))
        *last = (struct episode){last->from, to, last->affected + to - from, last->flags | flags, value};
    else
        episodes->list[episodes->count++] = (struct episode){from, to, to - from, flags, value};
}

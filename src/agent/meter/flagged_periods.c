#include "agent/meter/flagged_periods.h"

#include <math.h>

void flagged_periods_add(struct flagged_periods *flagged_periods, int64_t from, int64_t to, uint32_t flags,
                         double value)
{
    struct flagged_period *last = &flagged_periods->list[flagged_periods->count ? flagged_periods->count - 1 : 0];
    if (flagged_periods->count == MAX_FLAGGED_PERIODS ||
        (flagged_periods->count > 0 && last->to == from && isnan(value))) {
        last->to = to;
        last->affected += to - from;
        last->flags |= flags;
        last->value = value;
    } else {
        flagged_periods->list[flagged_periods->count++] =
            (struct flagged_period){.from = from, .to = to, .affected = to - from, .flags = flags, .value = value};
    }
}

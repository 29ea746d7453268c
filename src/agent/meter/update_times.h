/* The time between a meter's updates, as it was observed. */
#ifndef AGENT_METER_UPDATE_TIMES_H
#define AGENT_METER_UPDATE_TIMES_H

#include <stdint.h>

enum { KEPT_UPDATE_TIMES = 32 };

/* Starts as all zeros. */
struct update_times {
    uint64_t count;
    int64_t latest[KEPT_UPDATE_TIMES];
};

/* Adds the time from one update that was seen to the next. */
static inline void update_times_add(struct update_times *times, int64_t length)
{
    times->latest[times->count++ % KEPT_UPDATE_TIMES] = length;
}

/* The mean of the latest times, without those that span a missed update. NaN if there are none. */
double update_times_usual_s(const struct update_times *times);

#endif

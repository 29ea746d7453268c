#include "common/base/cycle_clock.h"

/* The rate is measured over a time between these. The second keeps the arithmetic within 64 bits. */
#define SHORTEST_RATE_TIME (10 * MILLISECOND)
#define LONGEST_RATE_TIME (2 * SECOND)

/* A reading that took longer was interrupted, so its time and its count are not of one moment. */
#define LONGEST_READING (2 * MICROSECOND)

/* Two rates agree if they differ by at most one part in this many. */
enum { RATE_TOLERANCE = 1000 };

static void measure_rate(struct cycle_clock *clock, struct cycle_time now)
{
    const int64_t time = now.time - clock->rate_from.time;
    const uint64_t cycles = now.cycles - clock->rate_from.cycles, earlier = clock->scale;
    if (time < SHORTEST_RATE_TIME)
        return;
    clock->rate_from = now;
    if (time > LONGEST_RATE_TIME)
        return;
    clock->scale = cycles ? ((uint64_t)time << CYCLE_SCALE_BITS) / cycles : 0;
    const uint64_t change = clock->scale > earlier ? clock->scale - earlier : earlier - clock->scale;
    const bool is_steady = clock->scale > 0 && change <= clock->scale / RATE_TOLERANCE;
    clock->steady_span = is_steady ? ((uint64_t)CYCLE_CLOCK_SPAN << CYCLE_SCALE_BITS) / clock->scale : 0;
}

int64_t cycle_clock_set(struct cycle_clock *clock, uint64_t before, struct cycle_time now)
{
    measure_rate(clock, now);
    const bool is_sharp = now.cycles - before <= clock->steady_span / (CYCLE_CLOCK_SPAN / LONGEST_READING);
    clock->span = is_sharp ? clock->steady_span : 0;
    clock->set = now;
    return clock->latest = max_i64(clock->latest, now.time);
}

int64_t cycle_clock_ask_system(struct cycle_clock *clock)
{
    if (!clock->has_counter)
        return clock->latest = clock_now();
    const uint64_t before = cycle_counter_read();
    const int64_t time = clock_now();
    return cycle_clock_set(clock, before, (struct cycle_time){.cycles = cycle_counter_read(), .time = time});
}

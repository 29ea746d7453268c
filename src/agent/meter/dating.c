#include "agent/meter/dating.h"

#include "common/base/clock.h"
#include "common/base/common.h"

#include <stdlib.h>

/* A stamp that would make a fresh value older than this, or put it this far ahead, comes from a clock that was set. */
#define OLDEST_FRESH_VALUE (500 * MILLISECOND)

/* Corrections are spread out: a segment is shortened or lengthened by at most its length over these divisors. */
enum { EARLIER_DIVISOR = 25, LATER_DIVISOR = 2000 };

/* An update is on its tick if it is off by at most a tick over ON_TICK_DIVISOR. It takes SEEN_PER_UNSEEN_TICK such
 * updates in a row to count on one tick that was not seen. */
enum { ON_TICK_DIVISOR = 10, SEEN_PER_UNSEEN_TICK = 3 };

/* A value can't be later than its read, so dates move earlier until none is. They also creep later, to follow a
 * meter whose clock runs slow. `elapsed` is the time between the last two stamps. */
static int64_t follow_stamp(int64_t last_date, int64_t elapsed, int64_t read_now)
{
    int64_t date = last_date + elapsed;
    return date + clamp_i64(read_now - date, -elapsed / EARLIER_DIVISOR, elapsed / LATER_DIVISOR);
}

/* Without stamps, updates are assumed to come once a tick for as long as the times of the reads allow that. Reads that
 * are over a tick apart say nothing of when the updates come. They keep to the ticks only if those are well known. */
static int64_t follow_ticks(struct dating *dating, int64_t tick, int64_t read_before, int64_t read_now)
{
    const int64_t earliest = max_i64(read_before, read_now - tick), middle = earliest + (read_now - earliest) / 2;
    const int64_t ticks = (middle - dating->date + tick / 2) / tick;
    const bool is_between_reads = earliest == read_before;
    const bool keeps_to_ticks =
        dating->date != 0 && ticks >= 1 && (is_between_reads || dating->ticks_seen >= SEEN_PER_UNSEEN_TICK * ticks);
    if (!keeps_to_ticks) {
        dating->ticks_seen = 0;
        return middle;
    }
    const int64_t expected = dating->date + ticks * tick, date = clamp_i64(expected, earliest, read_now);
    dating->ticks_seen += is_between_reads ? 1 : -SEEN_PER_UNSEEN_TICK * ticks;
    if (llabs(date - expected) > tick / ON_TICK_DIVISOR)
        dating->ticks_seen = 0;
    return date;
}

int64_t dating_date(struct dating *dating, int64_t tick, int64_t stamp, int64_t read_before, int64_t read_now)
{
    int64_t elapsed = stamp - dating->stamp;
    int64_t earliest = max_i64(read_before, read_now - tick);
    if (stamp != 0 && dating->stamp != 0 && elapsed > 0 && elapsed < read_now - dating->date + OLDEST_FRESH_VALUE &&
        elapsed > earliest - dating->date - OLDEST_FRESH_VALUE) {
        const int64_t date = follow_stamp(dating->date, elapsed, read_now);
        dating->correction += date - dating->date - elapsed;
        dating->date = date;
    } else if (stamp != 0 && dating->stamp == 0) {
        dating->date = read_now;
    } else {
        dating->date = follow_ticks(dating, tick, read_before, read_now);
    }
    dating->stamp = stamp;
    return dating->date;
}

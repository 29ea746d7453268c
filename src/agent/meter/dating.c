#include "agent/meter/dating.h"

#include "common/base/clock.h"
#include "common/base/common.h"

/* A stamp that would make a fresh value older than this, or put it this far ahead, comes from a clock that was set. */
#define OLDEST_FRESH_VALUE (500 * MILLISECOND)

/* Corrections are spread out: a segment is shortened or lengthened by at most its length over these divisors. */
enum { EARLIER_DIVISOR = 25, LATER_DIVISOR = 2000 };

/* A value can't be later than its read, so dates move earlier until none is. They also creep later, to follow a
 * meter whose clock runs slow. `elapsed` is the time between the last two stamps. */
static int64_t follow_stamp(int64_t last_date, int64_t elapsed, int64_t read_now)
{
    int64_t date = last_date + elapsed;
    return date + clamp_i64(read_now - date, -elapsed / EARLIER_DIVISOR, elapsed / LATER_DIVISOR);
}

/* Without stamps, updates are assumed to come once a tick for as long as the times of the reads allow that. */
static int64_t follow_ticks(int64_t last_date, int64_t tick, int64_t read_before, int64_t read_now)
{
    int64_t earliest = max_i64(read_before, read_now - tick), middle = earliest + (read_now - earliest) / 2;
    int64_t ticks = (middle - last_date + tick / 2) / tick;
    if (last_date == 0 || ticks < 1 || earliest > read_before)
        return middle;
    return clamp_i64(last_date + ticks * tick, earliest, read_now);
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
        dating->date = follow_ticks(dating->date, tick, read_before, read_now);
    }
    dating->stamp = stamp;
    return dating->date;
}

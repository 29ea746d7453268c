/* Works out when a meter's new value was true, its "date", which is earlier than when the value was read. */
#ifndef AGENT_METER_DATING_H
#define AGENT_METER_DATING_H

#include <stdint.h>

/* Starts as all zeros. */
struct dating {
    int64_t stamp;      /* the meter's own time of the last value; 0 if it had none */
    int64_t date;       /* of the last value, on the node's clock */
    int64_t correction; /* how far, in all, dates have been moved from where the stamps put them */
    int64_t ticks_seen; /* without stamps: the updates in a row that came on their ticks, less those counted on */
};

/* Returns the date of a value that appeared between the times `read_before` and `read_now`. `stamp` is the meter's
 * own time of the value, from any origin, or 0 if it has none. */
int64_t dating_date(struct dating *dating, int64_t tick, int64_t stamp, int64_t read_before, int64_t read_now);

#endif

/* When a new value was true, which is earlier than when it was seen. */
#ifndef AGENT_METER_DATING_H
#define AGENT_METER_DATING_H

#include <stdint.h>

/* Starts as all zeros. */
struct dating {
    int64_t stamp; /* of the last value; 0 if it had none */
    int64_t date;
    int64_t correction; /* the sum of what dates have been moved from where the stamps put them */
};

/* The value appeared between the read before and this one. Its stamp, if not 0, may have any origin. */
int64_t dating_date(struct dating *dating, int64_t tick, int64_t stamp, int64_t read_before, int64_t read_now);

#endif

/* A bounded list of the periods in which a sensor was at fault or its cap changed, or in which the job was
 * suspended. They become rows of /events. */
#ifndef AGENT_METER_FLAGGED_PERIODS_H
#define AGENT_METER_FLAGGED_PERIODS_H

#include "common/base/domains.h"

#include <stddef.h>
#include <stdint.h>

struct flagged_period {
    int64_t from, to;
    int64_t affected; /* less than to - from once separate periods have been merged */
    uint32_t flags;
    double value; /* a new power cap, or the energy of a suspension; otherwise NaN */
};

struct flagged_periods {
    struct flagged_period list[MAX_FLAGGED_PERIODS];
    size_t count;
};

/* A period with a NaN value that starts where the last ended extends the last. Once the list is full, every new
 * period is merged into the last. */
void flagged_periods_add(struct flagged_periods *flagged_periods, int64_t from, int64_t to, uint32_t flags,
                         double value);

#endif

/* When a sensor was at fault, in bounded space. */
#ifndef AGENT_METER_EPISODES_H
#define AGENT_METER_EPISODES_H

#include "common/base/domains.h"

#include <stddef.h>
#include <stdint.h>

struct episode {
    int64_t from, to;
    int64_t affected; /* less than to - from once separate faults have been folded in */
    uint32_t flags;
    double value; /* a new power cap, else NaN */
};

struct episodes {
    struct episode list[MAX_EPISODES];
    size_t count;
};

/* A fault that goes on extends its episode. When the list is full, the last episode takes in the rest. */
void episodes_add(struct episodes *episodes, int64_t from, int64_t to, uint32_t flags, double value);

#endif

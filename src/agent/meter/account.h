/* The one place that knows what contains what, and chooses the sensors that make up a node's figures. */
#ifndef AGENT_METER_ACCOUNT_H
#define AGENT_METER_ACCOUNT_H

#include "agent/sensors/source.h"

struct account_entry {
    const struct sensor *sensor;
    unsigned components; /* set by account_choose: bit n if it is added into figure n */
    bool alive;
    bool missed; /* set by account_choose: it can't be read, and the total lacks what it covers */
};

enum scope account_choose(struct account_entry *entries, size_t count);

#endif

/* The time that a node has spent on one label, as a function of time. */
#ifndef ANALYSIS_PRESENCE_H
#define ANALYSIS_PRESENCE_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros. */
struct presence {
    struct knot {
        double time, share, seconds; /* the share holds from this time on */
    } * knots;
    size_t count, capacity;
};

/* In any order; stretches may overlap. False if out of memory. */
bool presence_add(struct presence *presence, double start, double length, double share);

/* After the last addition. */
void presence_complete(struct presence *presence);

/* Up to a time. `hint` starts as 0, and makes a call cheap when the time is near the last one. */
double presence_seconds(const struct presence *presence, double time, size_t *hint);

void presence_destroy(struct presence *presence);

#endif

/* A node of known power in simulated time, whose meters are files as the kernel and Cray's controller write them. */
#ifndef UNIT_SIMULATED_NODE_H
#define UNIT_SIMULATED_NODE_H

#include "agent/meter/node_meters.h"

enum simulated_meter { SIMULATED_RAPL, SIMULATED_CRAY };

/* Power runs through the phases again and again. A length of 0 ends the list. */
struct power_phase {
    int64_t length;
    double watts;
};

struct simulated_node {
    enum simulated_meter kind;
    const struct power_phase *phases;
    uint64_t wraps_at_uj;                                  /* RAPL's range; 0 for the usual one */
    int64_t starved_for;                                   /* pm_mpi gets no CPU for so long, soon after it starts */
    enum { METER_SOUND, METER_FROZEN, METER_EMPTY } fault; /* a test may change it at any time */
};

/* Starts the node, and opens its meter with the given interval. There is one node at a time. */
struct node_meters *simulated_node_open(struct simulated_node *node, int64_t interval);
void simulated_node_close(struct node_meters *meters);

/* Sleeps until the first phase begins again, and returns that time. */
int64_t simulated_node_await_cycle(void);

/* Moves the clock on while no thread runs. With the second, the node's meters go on counting. */
void simulated_time_skip(int64_t length);
void simulated_node_freeze(int64_t length);

double true_joules(int64_t from, int64_t until);

#endif

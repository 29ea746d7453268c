/* Each meter summed over the nodes that have it, so that two views of one part can be set side by side. */
#ifndef ANALYSIS_RUN_METERS_H
#define ANALYSIS_RUN_METERS_H

#include "common/tables/schema.h"

enum { MAX_METER_GROUPS = 512 };

struct meter_group {
    const struct sensor_row *first; /* gives the name, and what the group has in common */
    int nodes;                      /* that have an energy, or all if none has */
    int measured_nodes;
    double energy_j, mean_reported;
    int reporting_nodes; /* that have a mean_reported */
};

struct meter_groups {
    struct meter_group list[MAX_METER_GROUPS];
    size_t count;
};

/* Rows are of one group if they have the same source, name, method and part in the account. */
void meters_group(struct meter_groups *groups, const struct sensor_row *sensors, size_t count);

/* The longest time between updates among the meters of the total; 0 if none is known. */
double meters_longest_tick(const struct sensor_row *sensors, size_t count);

#endif

/* Sums each meter over the nodes that have it, so that two meters of one component can be compared. */
#ifndef ANALYSIS_RUN_METERS_H
#define ANALYSIS_RUN_METERS_H

#include "common/tables/schema.h"

enum { MAX_METER_GROUPS = 512 };

struct meter_group {
    const struct sensor_row *first; /* gives the name, and what the group has in common */
    int nodes;                      /* measured_nodes, or if that is 0, all nodes that have the meter */
    int measured_nodes;             /* on which the meter has an energy */
    double energy_j, mean_reported; /* the sum and the mean over nodes */
    int reporting_nodes;            /* that have a mean_reported */
};

struct meter_groups {
    struct meter_group list[MAX_METER_GROUPS];
    size_t count;
};

/* Sensors are in one group if they agree in source, name, method, `counted` and `in_part`. The groups point into
 * `sensors`. Groups past MAX_METER_GROUPS are left out. */
void meters_group(struct meter_groups *groups, const struct sensor_row *sensors, size_t count);

/* The longest time between updates among the meters of the total; 0 if none is known. */
double meters_longest_tick(const struct sensor_row *sensors, size_t count);

#endif

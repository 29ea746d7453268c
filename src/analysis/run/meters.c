#include "analysis/run/meters.h"

#include <string.h>

static bool alike(const struct sensor_row *a, const struct sensor_row *b)
{
    return a->counted == b->counted && a->in_part == b->in_part && !strcmp(a->name, b->name) &&
           !strcmp(a->source, b->source) && !strcmp(a->method, b->method);
}

void meters_group(struct meter_groups *groups, const struct sensor_row *sensors, size_t count)
{
    groups->count = 0;
    size_t at = 0;
    for (const struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
        /* Nodes list their sensors in the same order, so each search starts where the previous search ended. */
        size_t tried = 0;
        for (; tried < groups->count && !alike(groups->list[at].first, sensor); tried++)
            at = (at + 1) % groups->count;
        if (tried == MAX_METER_GROUPS)
            continue;
        if (tried == groups->count)
            groups->list[at = groups->count++] =
                (struct meter_group){.first = sensor, .energy_j = NAN, .mean_reported = NAN};
        struct meter_group *group = &groups->list[at];
        group->measured_nodes += !isnan(sensor->energy_j);
        group->nodes = group->measured_nodes ? group->measured_nodes : group->nodes + 1;
        group->energy_j = add_measured(group->energy_j, sensor->energy_j);
        group->mean_reported = add_measured(group->mean_reported, sensor->mean_reported);
        group->reporting_nodes += !isnan(sensor->mean_reported);
    }
    for (size_t i = 0; i < groups->count; i++)
        groups->list[i].mean_reported /= groups->list[i].reporting_nodes;
}

double meters_longest_tick(const struct sensor_row *sensors, size_t count)
{
    double longest_s = 0;
    for (const struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++)
        longest_s = sensor->counted ? fmax(longest_s, sensor->tick_s) : longest_s;
    return longest_s;
}

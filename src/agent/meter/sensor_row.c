#include "agent/meter/sensor_row.h"

#include "common/base/text.h"

#include <string.h>

static const char *method_of(const struct sensor_summary *summary)
{
    const struct sensor *sensor = summary->sensor;
    if (sensor->unreadable)
        return "unreadable";
    if (sensor->quantity != QUANTITY_ENERGY)
        return gauge_name(sensor->quantity);
    if (sensor->route == ROUTE_MODEL)
        return "estimate";
    return sensor->joules_per_count == 0 || summary->integrated_s > 0 ? "integrated" : "counter";
}

void sensor_row_fill(struct sensor_row *row, const struct sensor_summary *summary, int node)
{
    const struct sensor *sensor = summary->sensor;
    memset(row, 0, sizeof *row);
    row->node = node;
    row->index = sensor->index;
    text_copy(row->source, sizeof row->source, summary->source);
    text_copy(row->name, sizeof row->name, sensor->name);
    text_copy(row->domain, sizeof row->domain, domain_name(sensor->domain));
    text_copy(row->method, sizeof row->method, method_of(summary));
    text_copy(row->note, sizeof row->note, sensor->note);
    row->counted = (summary->components & 1U << COMPONENT_TOTAL) != 0;
    row->in_part = (summary->components & COMPONENTS_BUT_TOTAL) != 0;
    row->energy_j = summary->joules;
    row->mean_reported = summary->mean_reported;
    row->first_reading_j = summary->first_reading_j;
    row->idle_power_w = summary->idle_w;
    row->tick_s = to_seconds(sensor->tick);
    row->delay_s = row->delay_error_s = NAN;
    row->gap_s = summary->gap_s;
    row->integrated_s = summary->integrated_s;
    row->wraps = summary->wraps;
    row->flags = summary->flags & PM_MPI_FLAG_IMPLAUSIBLE;
    for (size_t i = 0; i < summary->flagged_periods.count; i++)
        row->flags |= summary->flagged_periods.list[i].flags;
}

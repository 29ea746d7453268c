#include "tables/describe.h"

#include "base/text.h"

#include <string.h>

static const char *const gauges[] = {
    [QUANTITY_TEMPERATURE] = "temperature", [QUANTITY_POWER_CAP] = "power_cap", [QUANTITY_BUSY] = "busy"};

static const char *method_of(const struct sensor_summary *summary)
{
    const struct sensor *sensor = summary->sensor;
    if (sensor->unreadable)
        return "unreadable";
    if (sensor->quantity != QUANTITY_ENERGY)
        return gauges[sensor->quantity];
    if (sensor->route == ROUTE_MODEL)
        return "estimate";
    return sensor->joules_per_count == 0 || summary->integrated_s > 0 ? "integrated" : "counter";
}

void describe_sensor(const struct sensor_summary *summary, int node, struct sensor_row *row)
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
    row->counted = (summary->figures & 1U << FIGURE_TOTAL) != 0;
    row->in_part = (summary->figures & PART_FIGURES) != 0;
    row->energy_j = summary->joules;
    row->mean_reported = summary->mean_reported;
    row->first_reading_j = summary->first_reading_j;
    row->idle_power_w = summary->idle_w;
    row->tick_s = to_seconds(sensor->tick);
    row->gap_s = summary->gap_s;
    row->integrated_s = summary->integrated_s;
    row->wraps = summary->wraps;
    for (size_t i = 0; i < summary->episodes.count; i++)
        row->flags |= summary->episodes.list[i].flags;
}

static bool is_a(const struct sensor_row *sensor, enum quantity gauge)
{
    return strcmp(sensor->method, gauges[gauge]) == 0;
}

bool describe_is_gauge(const struct sensor_row *sensor)
{
    return is_a(sensor, QUANTITY_TEMPERATURE) || is_a(sensor, QUANTITY_POWER_CAP) || is_a(sensor, QUANTITY_BUSY);
}

struct shown describe_reported(const struct sensor_row *sensor, double value)
{
    struct shown shown = is_a(sensor, QUANTITY_BUSY) ? show_percent(value / 100) : show_watts(value);
    if (is_a(sensor, QUANTITY_TEMPERATURE) && !isnan(value))
        text_format(shown.text, sizeof shown.text, "%.0f C", value);
    if (is_a(sensor, QUANTITY_POWER_CAP) && value == 0)
        text_copy(shown.text, sizeof shown.text, "no cap");
    return shown;
}

const char *describe_role(const struct sensor_row *sensor)
{
    if (sensor->counted)
        return sensor->in_part ? "total and part" : "total";
    return sensor->in_part ? "part" : "-";
}

void describe_total(const struct sensor_row *sensors, size_t count, char *text, size_t size)
{
    char list[512] = ", ", item[80];
    for (const struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
        if (!sensor->counted)
            continue;
        const char *how = strcmp(sensor->method, "integrated") == 0 ? " (integrated power)"
                          : strcmp(sensor->method, "estimate") == 0 ? " (an estimate)"
                                                                    : "";
        text_format(item, sizeof item, ", %s %s%s, ", sensor->source, sensor->domain, how);
        if (!strstr(list, item))
            text_join(list, sizeof list, "", "%s", item + 2);
    }
    size_t length = strlen(list);
    text_format(text, size, "%.*s", length > 4 ? (int)length - 4 : 0, list + 2);
}

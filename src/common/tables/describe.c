#include "common/tables/describe.h"

#include "common/base/text.h"

#include <string.h>

static bool is_a(const struct sensor_row *sensor, enum quantity gauge)
{
    return strcmp(sensor->method, gauge_name(gauge)) == 0;
}

bool describe_is_gauge(const struct sensor_row *sensor)
{
    return is_a(sensor, QUANTITY_TEMPERATURE) || is_a(sensor, QUANTITY_POWER_CAP) || is_a(sensor, QUANTITY_BUSY) ||
           is_a(sensor, QUANTITY_CLOCK);
}

struct shown describe_reported(const struct sensor_row *sensor, double value)
{
    struct shown shown = is_a(sensor, QUANTITY_BUSY) ? show_percent(value / 100) : show_watts(value);
    if (is_a(sensor, QUANTITY_TEMPERATURE) && !isnan(value))
        text_format(shown.text, sizeof shown.text, "%.0f C", value);
    if (is_a(sensor, QUANTITY_CLOCK))
        shown = show_hertz(1e6 * value);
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

/* What follows the sensor's name in a description of the total. */
static const char *method_remark(const struct sensor_row *sensor)
{
    if (strcmp(sensor->method, "integrated") == 0)
        return " (integrated power)";
    return strcmp(sensor->method, "estimate") == 0 ? " (an estimate)" : "";
}

void describe_total(const struct sensor_row *sensors, size_t count, char *text, size_t size)
{
    /* Every item has a separator on both sides, so that strstr finds only whole items. */
    char list[512] = ", ", item[80];
    for (const struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
        if (!sensor->counted)
            continue;
        text_format(item, sizeof item, ", %s %s%s, ", sensor->source, sensor->domain, method_remark(sensor));
        if (!strstr(list, item))
            text_join(list, sizeof list, "", "%s", item + 2);
    }
    size_t length = strlen(list);
    text_format(text, size, "%.*s", length > 4 ? (int)length - 4 : 0, list + 2);
}

void remarks_add(char remarks[static REMARKS_SIZE], const char *remark)
{
    static const char more[] = "; ...";
    const size_t length = strlen(remarks);
    if (strstr(remarks, remark) || strstr(remarks, more))
        return;
    if (text_join(remarks, REMARKS_SIZE - strlen(more), "; ", "%s", remark))
        return;
    if (length > 0)
        remarks[length] = '\0';
    text_join(remarks, REMARKS_SIZE, "", "%s", more);
}

#include "analysis/run/conditions.h"

#include "analysis/statistics.h"
#include "common/base/text.h"

#include <string.h>

const struct condition_kind condition_kinds[CONDITION_COUNT] = {
    [CONDITION_CPU_CLOCK] = {"cpu_clock_hz", "CPU clock", show_hertz, false},
    [CONDITION_CPU_CLOCK_LIMIT] = {"cpu_clock_limit_hz", "CPU clock limit", show_hertz, false},
    [CONDITION_GPU_CLOCK] = {"gpu_clock_hz", "GPU clock", show_hertz, false},
    [CONDITION_NODE_CAP] = {"node_power_cap_w", "node cap", show_watts, true},
    [CONDITION_CPU_CAP] = {"cpu_power_cap_w", "CPU cap", show_watts, true},
    [CONDITION_GPU_CAP] = {"gpu_power_cap_w", "GPU cap", show_watts, true}};

double mean_power_cap(const struct sensor_row *sensors, size_t count, enum domain domain)
{
    struct moments caps = {0};
    for (size_t i = 0; i < count; i++)
        if (sensors[i].mean_reported > 0 && !strcmp(sensors[i].method, gauge_name(QUANTITY_POWER_CAP)) &&
            !strcmp(sensors[i].domain, domain_name(domain)))
            moments_add(&caps, sensors[i].mean_reported);
    return moments_mean(&caps);
}

struct conditions conditions_of_run(const struct hardware_row *hardware, size_t nodes, const struct sensor_row *sensors,
                                    size_t sensor_count)
{
    struct moments means[CONDITION_COUNT] = {0};
    for (size_t node = 0; node < nodes; node++) {
        const struct hardware_row *row = &hardware[node];
        moments_add(&means[CONDITION_CPU_CLOCK], row->cpu_clock_hz);
        moments_add(&means[CONDITION_CPU_CLOCK_LIMIT], row->cpu_clock_limit_hz);
        moments_add(&means[CONDITION_GPU_CLOCK], row->gpu_clock_hz);
        moments_add(&means[CONDITION_CPU_CAP], row->cpu_power_cap_w);
    }
    if (means[CONDITION_CPU_CAP].count == 0)
        moments_add(&means[CONDITION_CPU_CAP], mean_power_cap(sensors, sensor_count, DOMAIN_CPU));
    moments_add(&means[CONDITION_NODE_CAP], mean_power_cap(sensors, sensor_count, DOMAIN_NODE));
    moments_add(&means[CONDITION_GPU_CAP], mean_power_cap(sensors, sensor_count, DOMAIN_GPU));
    struct conditions conditions;
    for (int condition = 0; condition < CONDITION_COUNT; condition++)
        conditions.of[condition] = moments_mean(&means[condition]);
    return conditions;
}

void conditions_describe(const struct conditions *conditions, char *text, size_t size)
{
    text[0] = '\0';
    for (int i = 0; i < CONDITION_COUNT; i++)
        if (!isnan(conditions->of[i]))
            text_join(text, size, ", ", "%s %s", condition_kinds[i].name,
                      condition_kinds[i].show(conditions->of[i]).text);
}

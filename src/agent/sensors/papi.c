/* PAPI's energy events. Its powercap component is left out: it misreads a counter that has wrapped or not moved,
 * and the rapl source reads the same files. */
#include "agent/sensors/source.h"

#include "common/base/text.h"
#include "common/papi/events.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const struct kind {
    const char *pattern;
    const char *index_after; /* the socket's or card's number follows this text in the event's name */
    enum domain domain;
    enum route route;
    double joules_per_count, watts_per_count;
    int tick_ms;
} kinds[] = {
    {"*:PM_ENERGY:NODE", NULL, DOMAIN_NODE, ROUTE_PAPI_CRAY, 1, 0, 100},
    {"*:PM_ENERGY:MEMORY", NULL, DOMAIN_MEMORY, ROUTE_PAPI_CRAY, 1, 0, 100},
    {"*:PSYS_ENERGY:PACKAGE0", NULL, DOMAIN_NODE, ROUTE_PAPI, 1e-9, 0, 1},
    {"*:PACKAGE_ENERGY:PACKAGE*", ":PACKAGE", DOMAIN_CPU, ROUTE_PAPI, 1e-9, 0, 1},
    {"*:DRAM_ENERGY:PACKAGE*", ":PACKAGE", DOMAIN_MEMORY, ROUTE_PAPI, 1e-9, 0, 1},
    {"*:PP[01]_ENERGY:PACKAGE*", ":PACKAGE", DOMAIN_DETAIL, ROUTE_PAPI, 1e-9, 0, 1},
    {"*:energy_count:device=*", "device=", DOMAIN_GPU, ROUTE_PAPI, 1e-6, 0, 1},
    {"*:energy_consumed:device=*", "device=", DOMAIN_GPU, ROUTE_PAPI_SECOND, 1e-6, 0, 1},
    {"*:device_*:total_energy_consumption", "device_", DOMAIN_GPU, ROUTE_PAPI, 1e-3, 0, 100},
    {"*:power_average:device=*:sensor=0", "device=", DOMAIN_GPU, ROUTE_PAPI_POWER, 0, 1e-6, 100},
    {"*:device_*:power", "device_", DOMAIN_GPU, ROUTE_PAPI_POWER, 0, 1e-3, 100},
};

struct papi {
    struct papi_events *events;
    const struct kind *kinds[MAX_PAPI_EVENTS];
};

static int index_in(const char *name, const char *after)
{
    int index = 0;
    for (const char *at = name; after && (at = strstr(at, after)); at++)
        index = (int)strtol(at + strlen(after), NULL, 10);
    return index;
}

static bool has_event(const struct sensor_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->sensors[i].note, name) == 0)
            return true;
    return false;
}

static void add_event(const char *name, void *context)
{
    struct sensor_set *set = context;
    struct papi *papi = set->state;
    const struct kind *kind = kinds;
    while (kind < kinds + COUNT_OF(kinds) && fnmatch(kind->pattern, name, 0) != 0)
        kind++;
    const char *reason;
    if (kind == kinds + COUNT_OF(kinds) || has_event(set, name) || papi_events_add(papi->events, name, &reason) < 0)
        return;
    struct sensor sensor = {.domain = kind->domain,
                            .route = kind->route,
                            .index = index_in(name, kind->index_after),
                            .joules_per_count = kind->joules_per_count,
                            .tick = kind->tick_ms * MILLISECOND,
                            .gives_power = kind->watts_per_count > 0};
    /* A GH200's counter may cover the CPU too. */
    if (kind->joules_per_count > 0 && (strstr(name, "GH200") || strstr(name, "GB200")))
        sensor.domain = DOMAIN_DETAIL;
    text_copy(sensor.note, sizeof sensor.note, name);
    papi->kinds[set->count] = kind;
    sensor_add(set, sensor, "%s", name + strlen(name) - min_size(strlen(name), SENSOR_NAME_SIZE - 1));
}

static void papi_discover(struct sensor_set *set)
{
    struct papi *papi = set->state = calloc(1, sizeof *papi);
    if (!papi || !(papi->events = papi_events_open(NULL, set->absence, sizeof set->absence)))
        return;

    add_event("cray_pm:::PM_ENERGY:NODE", set);
    add_event("cray_pm:::PM_ENERGY:MEMORY", set);
    papi_events_list("rapl", add_event, set);
    papi_events_list("sde", add_event, set);
    /* A GPU's events are left out when another source reads its cards. */
    if (!source_is_wanted(&set->options, SOURCE_ROCM)) {
        papi_events_list("rocm_smi", add_event, set);
        papi_events_list("amd_smi", add_event, set);
    }
    if (!source_is_wanted(&set->options, SOURCE_NVML))
        papi_events_list("nvml", add_event, set);
    papi_events_start(papi->events);

    sensor_set_absent(set, "this PAPI has no energy event that can be counted here. See papi_component_avail");
}

static void papi_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    (void)with_gauges;
    struct papi *papi = set->state;
    double values[MAX_PAPI_EVENTS];
    papi_events_read(papi->events, values);
    for (size_t i = 0; i < set->count; i++) {
        if (!(values[i] >= 0 && values[i] < 0x1p64)) {
            readings[i].faults = isnan(values[i]) ? PM_MPI_FLAG_READ_ERROR : PM_MPI_FLAG_BAD_VALUE;
        } else if (set->sensors[i].gives_power) {
            readings[i].value = values[i] * papi->kinds[i]->watts_per_count;
        } else {
            readings[i].has_count = true;
            readings[i].count = (uint64_t)values[i];
        }
    }
}

const struct source papi_source = {
    .id = SOURCE_PAPI,
    .discover = papi_discover,
    .read = papi_read,
};

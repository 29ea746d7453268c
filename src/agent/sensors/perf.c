/* RAPL through perf's power PMU, which some sites open while powercap stays root's. The kernel absorbs the wraps. */
#include "agent/sensors/source.h"

#include "agent/sensors/cpu.h"
#include "common/base/text.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU "%s/bus/event_source/devices/power"

static const struct event {
    const char *name;
    enum domain domain;
} events[] = {{"pkg", DOMAIN_CPU},
              {"ram", DOMAIN_MEMORY},
              {"psys", DOMAIN_NODE},
              {"cores", DOMAIN_DETAIL},
              {"gpu", DOMAIN_DETAIL}};

static void add_event(struct sensor_set *set, const struct event *event, int cpu, int socket)
{
    char code[32], scale[64];
    if (sysfs_text(code, sizeof code, PMU "/events/energy-%s", set->root, event->name) != 0 ||
        !text_after(code, "event=") ||
        sysfs_text(scale, sizeof scale, PMU "/events/energy-%s.scale", set->root, event->name) != 0)
        return;
    struct sensor sensor = {.domain = event->domain, .route = ROUTE_PERF, .index = socket, .tick = MILLISECOND};
    sensor.joules_per_count = text_to_double(scale, NULL);
    sensor.all_cores = !strcmp(event->name, "cores");
    sensor.limit_w = event->domain == DOMAIN_CPU ? cpu_limit_watts(set->root, socket) : 0;
    if (!(sensor.joules_per_count > 0) || set->count == MAX_SENSORS)
        return;
    struct perf_event_attr request = {.type = (uint32_t)sysfs_number(UINT32_MAX, PMU "/type", set->root),
                                      .size = sizeof request,
                                      .config = strtoull(text_after(code, "event="), NULL, 0)};
    long fd = syscall(SYS_perf_event_open, &request, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && (errno == EACCES || errno == EPERM))
        sensor_set_absent(set,
                          "the power PMU needs kernel.perf_event_paranoid at 0 or less, or CAP_PERFMON. Ask your site");
    else if (fd < 0)
        sensor_set_absent(set, "the power PMU refused energy-%s: %s", event->name, strerror(errno));
    sensor.device.number = (uint32_t)fd;
    if (fd >= 0)
        sensor_add(set, sensor, "energy-%s/cpu%d", event->name, cpu);
}

/* The mask has a CPU for each package, or for each die. */
static void add_cpu(struct sensor_set *set, int cpu, int position)
{
    const bool amd = cpu_vendor(set->root) == CPU_AMD;
    int socket = (int)sysfs_number((uint64_t)position, "%s/devices/system/cpu/cpu%d/topology/physical_package_id",
                                   set->root, cpu);
    for (size_t i = 0; amd && i < set->count; i++)
        if (set->sensors[i].index == socket)
            return; /* AMD's dies mirror one counter */
    /* AMD has only the package's event, although older kernels list more. */
    for (size_t i = 0; i < (amd ? 1 : COUNT_OF(events)); i++)
        if (events[i].domain != DOMAIN_NODE || position == 0)
            add_event(set, &events[i], cpu, socket);
}

static void perf_discover(struct sensor_set *set)
{
    char mask[256];
    sensor_set_absent(set, "no events in " PMU, set->root);
    sysfs_text(mask, sizeof mask, PMU "/cpumask", set->root);
    int position = 0;
    for (char *rest = mask, *range; (range = strsep(&rest, ",")) && *range;) {
        long first = strtol(range, &range, 10), last = *range == '-' ? strtol(range + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last && position < MAX_SENSORS; cpu++)
            add_cpu(set, (int)cpu, position++);
    }
}

static void perf_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!sensor_is_due(set, i, with_gauges))
            continue;
        readings[i].has_count =
            read((int)set->sensors[i].device.number, &readings[i].count, sizeof(uint64_t)) == sizeof(uint64_t);
        readings[i].faults = readings[i].has_count ? 0 : PM_MPI_FLAG_READ_ERROR;
    }
}

static void perf_close(struct sensor_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        close((int)set->sensors[i].device.number);
}

const struct source perf_source = {
    .id = SOURCE_PERF,
    .discover = perf_discover,
    .read = perf_read,
    .close = perf_close,
};

#include "agent/sensors/cpu.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum cpu_vendor cpu_vendor(const char *sysfs_root)
{
    char alias[64];
    if (sysfs_text(alias, sizeof alias, "%s/devices/system/cpu/modalias", sysfs_root) != 0)
        return CPU_UNKNOWN;
    /* The kernel numbers AMD 2, and Hygon, which has AMD's counters, 9. */
    return strstr(alias, "ven0002") || strstr(alias, "ven0009") ? CPU_AMD : CPU_OTHER;
}

int cpu_core_count(const char *sysfs_root)
{
    char mask[1024];
    int threads_per_core = 0;
    sysfs_text(mask, sizeof mask, "%s/devices/system/cpu/cpu0/topology/thread_siblings", sysfs_root);
    for (const char *digit = mask; *digit; digit++)
        threads_per_core += __builtin_popcountl(strtoul((char[]){*digit, '\0'}, NULL, 16));
    return (int)max_i64(1, sysconf(_SC_NPROCESSORS_ONLN) / max_i64(1, threads_per_core));
}

static double zone_limit_watts(const char *zone)
{
    glob_t limits;
    double watts = 0;
    sysfs_find(&limits, zone, "constraint_*_{power_limit,max_power}_uw");
    for (size_t i = 0; i < limits.gl_pathc; i++)
        watts = fmax(watts, (double)sysfs_number(0, "%s", limits.gl_pathv[i]) * 1e-6);
    globfree(&limits);
    return watts;
}

double cpu_limit_watts(const char *sysfs_root, int socket)
{
    glob_t zones;
    double watts = 0;
    sysfs_find(&zones, sysfs_root, "class/powercap/intel-rapl*:*");
    for (size_t i = 0; i < zones.gl_pathc; i++) {
        char name[32];
        sysfs_text(name, sizeof name, "%s/name", zones.gl_pathv[i]);
        const char *number = text_after(name, "package-");
        if (number && strtol(number, NULL, 10) == socket)
            watts = fmax(watts, zone_limit_watts(zones.gl_pathv[i]));
    }
    globfree(&zones);
    return watts;
}

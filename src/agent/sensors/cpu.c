#include "agent/sensors/cpu.h"

#include "common/base/sysfs.h"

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

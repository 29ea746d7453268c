/* Facts about the processor that change what its counters mean. */
#ifndef AGENT_SENSORS_CPU_H
#define AGENT_SENSORS_CPU_H

enum cpu_vendor { CPU_UNKNOWN, CPU_AMD, CPU_OTHER };

enum cpu_vendor cpu_vendor(const char *sysfs_root);

/* Physical cores, without their hardware threads. */
int cpu_core_count(const char *sysfs_root);

#endif

/* Facts about the processor that change what its counters mean. */
#ifndef AGENT_SENSORS_CPU_H
#define AGENT_SENSORS_CPU_H

enum cpu_vendor { CPU_UNKNOWN, CPU_AMD, CPU_OTHER };

/* CPU_UNKNOWN if sysfs does not say. */
enum cpu_vendor cpu_vendor(const char *sysfs_root);

/* The number of physical cores that are online, not counting hardware threads. At least 1. */
int cpu_core_count(const char *sysfs_root);

/* The highest of the power limits that powercap shows for a socket, or for any one of its dies. 0 if it shows none. */
double cpu_limit_watts(const char *sysfs_root, int socket);

#endif

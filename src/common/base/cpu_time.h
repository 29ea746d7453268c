/* CPU time as /proc gives it, in seconds. Each function returns NaN if it can't be read. */
#ifndef COMMON_BASE_CPU_TIME_H
#define COMMON_BASE_CPU_TIME_H

#include <sys/types.h>

/* Of a process and all its descendants, whether they have ended or not. A descendant that has outlived its parent is
 * missed. */
double cpu_time_of_process(pid_t pid);

/* Of all processes since the machine started. /proc is looked for beside `sysfs_root` first. */
double cpu_time_of_machine(const char *sysfs_root);

#endif

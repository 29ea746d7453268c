/* Finds how much of a node's busy CPU time is the job's. */
#ifndef AGENT_SHARE_CPU_SHARE_H
#define AGENT_SHARE_CPU_SHARE_H

#include "common/shm/agent_shm.h"

struct cpu_share {
    const struct job_processes *processes;
    const char *sysfs_root;
    int64_t begin;
    double machine_before_s, job_before_s;
    double busy_cpus, own_share; /* from the beginning to the last good look; NaN before that */
};

/* Takes the first look. `processes` and `sysfs_root` must outlast the share. */
void cpu_share_begin(struct cpu_share *share, const struct job_processes *processes, const char *sysfs_root);

/* Takes another look. If a process has died unseen, and its CPU time with it, the earlier figures stay. */
void cpu_share_update(struct cpu_share *share);

#endif

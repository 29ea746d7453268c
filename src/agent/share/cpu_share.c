#include "agent/share/cpu_share.h"

#include "common/base/clock.h"
#include "common/base/cpu_time.h"

/* The agent's own time is the job's too. */
static double cpu_time_of_job(const struct job_processes *processes)
{
    double seconds = own_cpu_time_s();
    for (size_t i = 0, count = processes->count; i < count; i++) {
        const struct job_process *process = &processes->list[i];
        const double live_s = isnan(process->last_cpu_time_s) ? cpu_time_of_process(process->pid) : NAN;
        /* The process may have left while it was being read. */
        seconds += isnan(live_s) ? process->last_cpu_time_s : live_s;
    }
    return seconds;
}

void cpu_share_begin(struct cpu_share *share, const struct job_processes *processes, const char *sysfs_root)
{
    *share = (struct cpu_share){.processes = processes,
                                .sysfs_root = sysfs_root,
                                .begin = clock_now(),
                                .machine_before_s = cpu_time_of_machine(sysfs_root),
                                .job_before_s = cpu_time_of_job(processes),
                                .busy_cpus = NAN,
                                .own_share = NAN};
}

void cpu_share_update(struct cpu_share *share)
{
    const double busy_s = cpu_time_of_machine(share->sysfs_root) - share->machine_before_s,
                 own_s = cpu_time_of_job(share->processes) - share->job_before_s;
    if (share->processes->lacks_some) {
        share->busy_cpus = busy_s / to_seconds(clock_now() - share->begin);
        share->own_share = NAN;
    } else if (busy_s >= 0 && !isnan(own_s)) {
        share->busy_cpus = busy_s / to_seconds(clock_now() - share->begin);
        share->own_share = own_s < busy_s ? fmax(0, own_s) / busy_s : 1;
    }
}

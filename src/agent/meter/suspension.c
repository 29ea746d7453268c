#include "agent/meter/suspension.h"

#include "common/base/clock.h"

#include <pm_mpi_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The agent never sleeps for nearly this long between two snapshots. */
#define SHORTEST_FREEZE (1500 * MILLISECOND)

static int64_t active_time(struct sysfs_file *schedstat)
{
    char line[128], *rest;
    if (sysfs_read_text(schedstat, line, sizeof line) != 0)
        return 0;
    const int64_t running = strtoll(line, &rest, 10);
    return running + strtoll(rest, NULL, 10);
}

static bool is_stopped(struct sysfs_file *stat)
{
    char line[1024];
    const char *name_end = sysfs_read_text(stat, line, sizeof line) == 0 ? strrchr(line, ')') : NULL;
    return name_end && strncmp(name_end, ") T", 3) == 0;
}

void snapshot_files_close(struct snapshot_files *files)
{
    sysfs_close(&files->agent_times);
    sysfs_close(&files->job_times);
    sysfs_close(&files->job_state);
}

struct job_snapshot job_snapshot_take(struct snapshot_files *files, pid_t pid)
{
    if (!files->agent_times.path || pid != files->pid) {
        snapshot_files_close(files);
        files->pid = pid;
        sysfs_open(&files->agent_times, "/proc/%d/schedstat", getpid());
        sysfs_open(&files->job_times, "/proc/%d/schedstat", pid);
        /* This is the main thread's, because that of the whole process takes longer with each thread. */
        sysfs_open(&files->job_state, "/proc/%d/task/%d/stat", pid, pid);
    }
    return (struct job_snapshot){.time = clock_now(),
                                 .pid = pid,
                                 .is_stopped = is_stopped(&files->job_state),
                                 .agent_active = active_time(&files->agent_times),
                                 .job_active = active_time(&files->job_times)};
}

/* A batch system freezes the agent with the job, and leaves no trace but the lost time. On a machine that is only busy,
 * the agent spends that time waiting for a CPU; and if only the agent was held up, the job spends it working. */
static bool was_frozen(const struct job_snapshot *before, const struct job_snapshot *now)
{
    const int64_t job_active = now->pid == before->pid ? now->job_active - before->job_active : 0;
    const int64_t active = max_i64(0, max_i64(now->agent_active - before->agent_active, job_active));
    const int64_t elapsed = now->time - before->time;
    return elapsed - active > max_i64(SHORTEST_FREEZE, elapsed / 2);
}

bool suspensions_detect(const struct suspensions *suspensions, const struct job_snapshot *snapshot)
{
    const struct job_snapshot *last = &suspensions->last;
    return last->time != 0 && (snapshot->is_stopped || last->is_stopped || was_frozen(last, snapshot));
}

void suspensions_note(struct suspensions *suspensions, const struct job_snapshot *snapshot, bool was_suspended,
                      double joules)
{
    struct flagged_periods *flagged_periods = &suspensions->flagged_periods;
    if (was_suspended) {
        const size_t count = flagged_periods->count;
        const double earlier_j = count > 0 ? flagged_periods->list[count - 1].value : NAN;
        flagged_periods_add(flagged_periods, suspensions->last.time, snapshot->time, PM_MPI_FLAG_SUSPENDED, NAN);
        flagged_periods->list[flagged_periods->count - 1].value =
            add_measured(flagged_periods->count == count ? earlier_j : NAN, joules - suspensions->last_j);
    }
    suspensions->last = *snapshot;
    suspensions->last_j = joules;
}

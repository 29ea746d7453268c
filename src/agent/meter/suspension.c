#include "agent/meter/suspension.h"

#include "common/base/clock.h"
#include "common/base/sysfs.h"

#include <pm_mpi_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The agent never sleeps for nearly this long between two snapshots. */
#define SHORTEST_FREEZE (1500 * MILLISECOND)

static int64_t active_time(pid_t pid)
{
    char line[128], *rest;
    if (sysfs_text(line, sizeof line, "/proc/%d/schedstat", pid) != 0)
        return 0;
    const int64_t running = strtoll(line, &rest, 10);
    return running + strtoll(rest, NULL, 10);
}

/* Reads the main thread's `stat`, because that of the whole process takes longer with each thread. */
static bool is_stopped(pid_t pid)
{
    char line[1024];
    const char *name_end =
        sysfs_text(line, sizeof line, "/proc/%d/task/%d/stat", pid, pid) == 0 ? strrchr(line, ')') : NULL;
    return name_end && strncmp(name_end, ") T", 3) == 0;
}

struct job_snapshot job_snapshot_take(pid_t pid)
{
    return (struct job_snapshot){.time = clock_now(),
                                 .pid = pid,
                                 .is_stopped = pid > 0 && is_stopped(pid),
                                 .agent_active = active_time(getpid()),
                                 .job_active = pid > 0 ? active_time(pid) : 0};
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

/* Notices when the job is suspended. Its meters go on counting meanwhile, perhaps for another job. */
#ifndef AGENT_METER_SUSPENSION_H
#define AGENT_METER_SUSPENSION_H

#include "agent/meter/flagged_periods.h"
#include "common/base/sysfs.h"

#include <stdbool.h>
#include <sys/types.h>

/* The state of the agent, and of one of the job's processes, at one moment. */
struct job_snapshot {
    int64_t time;
    pid_t pid;
    bool is_stopped;                  /* by a signal, which the agent does not get */
    int64_t agent_active, job_active; /* how long the main thread of each has run, or waited for a CPU; 0 if unknown */
};

/* The files of /proc that snapshots read. They stay open, because opening costs more than reading. */
struct snapshot_files {
    pid_t pid;
    struct sysfs_file agent_times, job_times, job_state;
};

/* Starts as all zeros. */
struct suspensions {
    struct snapshot_files files;
    struct job_snapshot last;
    double last_j;
    struct flagged_periods flagged_periods; /* the value of each is the node's energy during it */
};

/* Reads /proc. `pid` is one of the job's processes, or 0 if none is known. `files` starts as all zeros, and must be
 * closed. */
struct job_snapshot job_snapshot_take(struct snapshot_files *files, pid_t pid);
void snapshot_files_close(struct snapshot_files *files);

/* Whether the job was suspended for some of the time since the last snapshot. Snapshots must be taken several times
 * a second, because a long time between two is the only sign of a freeze. */
bool suspensions_detect(const struct suspensions *suspensions, const struct job_snapshot *snapshot);

/* Makes this the last snapshot, and records the suspension if there was one. `joules` is the node's energy so far. */
void suspensions_note(struct suspensions *suspensions, const struct job_snapshot *snapshot, bool was_suspended,
                      double joules);

#endif

/* Memory that a monitor shares with its agent. The monitor puts marks in, and the agent gives back the node's
 * contribution to each row. Neither side ever waits for the other, or takes a lock. */
#ifndef COMMON_SHM_AGENT_SHM_H
#define COMMON_SHM_AGENT_SHM_H

#include "common/shm/phase_log.h"
#include "common/tables/contribution.h"

#include <sys/types.h>

enum { CONTRIBUTION_RING = 1 << 15, SECONDS_KEPT = 1 << 14 };

/* Once this many marks wait for their contributions, the agent must work sooner than usual, or the log could fill. */
enum { MANY_MARKS = 8192 };

/* The columns of /node_records that a contribution lacks. */
struct row_detail {
    double time_s;
    struct gauges gauges;
};

/* A ring of the node's energy and power at each whole second of the run, for timed rows. */
struct second_log {
    _Atomic int64_t count;
    struct measures rows[SECONDS_KEPT];
};

enum { MAX_JOB_PROCESSES = 4096 };

/* The job's processes on the node, so that the agent can tell their CPU time and GPUs from those of others. */
struct job_processes {
    _Atomic size_t count;
    _Atomic bool lacks_some;
    struct job_process {
        pid_t pid;
        _Atomic double last_cpu_time_s; /* when it left the run; NaN until then */
    } list[MAX_JOB_PROCESSES];
};

struct agent_shm {
    uint64_t token; /* reserved by segment.h */

    /* The monitor writes these. */
    _Alignas(128) _Atomic int64_t marked;          /* how many marks the log has had */
    _Alignas(128) _Atomic uint64_t release_number; /* how many releases there have been */
    struct shared_cursor {
        _Atomic uint64_t word;
        _Atomic int64_t count, time, step;
    } releases[2];         /* the last two; `release_number % 2` picks the latest */
    _Atomic pid_t job_pid; /* a process that stops when the job is suspended, or 0 */
    struct job_processes processes;
    struct phase_log phases;
    _Atomic uint64_t marks[MARK_LOG_WORDS];

    /* The agent writes these. */
    _Alignas(128) _Atomic int64_t resolved; /* marks below this index have a contribution, unless released first */
    _Atomic uint64_t heartbeat;             /* rises while the agent is alive */
    _Atomic uint32_t faults;                /* flags of counted meters, since the monitor last cleared them */
    _Atomic bool has_fast_meter, has_idle_power, has_ended;
    struct contribution latest_contribution; /* stands for the rest of the run if the agent is lost */
    int64_t latest_time;                     /* of the latest contribution, since the run began */
    struct contribution closing_contribution;
    struct row_detail closing_detail;
    struct contribution contributions[CONTRIBUTION_RING]; /* a ring, indexed by the mark's number */
    struct row_detail details[CONTRIBUTION_RING];         /* likewise; only with PM_MPI_PER_NODE */
    struct second_log seconds;
};

/* For the monitor: releases the marks behind the cursor. They and their contributions may then be overwritten. */
void agent_shm_release(struct agent_shm *shm, const struct mark_cursor *cursor);

/* For the agent: returns the cursor of the latest release. A mark that was read from the log before this call is valid
 * unless that cursor has passed it. */
struct mark_cursor agent_shm_released(struct agent_shm *shm);

/* Reads the entry at index `second`, which must be below the log's count. Returns false if the entry is too old to be
 * still in the ring. */
bool second_log_read(const struct second_log *log, int64_t second, struct measures *measures);

#endif

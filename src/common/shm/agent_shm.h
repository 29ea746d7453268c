/* Memory that a monitor shares with its agent. Marks go in, and the node's share of each row comes back. Neither side
 * ever waits for the other, or takes a lock. */
#ifndef COMMON_SHM_AGENT_SHM_H
#define COMMON_SHM_AGENT_SHM_H

#include "common/shm/phase_log.h"
#include "common/tables/share.h"

#include <sys/types.h>

enum { SHARE_RING = 1 << 15, SECONDS_KEPT = 1 << 14 };

/* With this many marks waiting for their shares, the agent must work sooner than usual, or the log could fill. */
enum { MANY_MARKS = 8192 };

/* What /node_records has besides the share. */
struct row_detail {
    double time_s;
    struct gauges gauges;
};

/* The node's figures at each whole second of the run, for timed rows. */
struct second_log {
    _Atomic int64_t count;
    struct measures rows[SECONDS_KEPT];
};

struct agent_shm {
    uint64_t token;

    /* The monitor writes these. */
    _Alignas(128) _Atomic int64_t marked; /* how many marks the log has had */
    _Alignas(128) _Atomic uint64_t release_number;
    struct shared_cursor {
        _Atomic uint64_t word;
        _Atomic int64_t count, time, step;
    } releases[2];         /* the last two, of which the number picks the latest */
    _Atomic pid_t job_pid; /* a process that stops when the job is suspended, or 0 */
    struct phase_log phases;
    _Atomic uint64_t marks[MARK_LOG_WORDS];

    /* The agent writes these. */
    _Alignas(128) _Atomic int64_t resolved; /* marks below this have their share, unless they were released first */
    _Atomic uint64_t heartbeat;
    _Atomic uint32_t faults; /* flags of counted meters, since the monitor last cleared them */
    _Atomic bool has_fast_meter, has_idle_power, has_ended;
    struct share latest_share; /* which stands for the rest of the run if the agent is lost */
    int64_t latest_time;       /* since the run began */
    struct share closing_share;
    struct row_detail closing_detail;
    struct share shares[SHARE_RING];       /* by the mark's number */
    struct row_detail details[SHARE_RING]; /* only with PM_MPI_PER_NODE */
    struct second_log seconds;
};

/* For the monitor: the marks behind the cursor, and their shares, are no longer needed and may be overwritten. */
void agent_shm_release(struct agent_shm *shm, const struct mark_cursor *cursor);

/* For the agent: the latest such cursor. A mark that was read from the log before this call is sound unless the cursor
 * has passed it. */
struct mark_cursor agent_shm_released(struct agent_shm *shm);

/* False if the second is so long ago that it has been overwritten. */
bool second_log_read(const struct second_log *log, int64_t second, struct measures *measures);

#endif

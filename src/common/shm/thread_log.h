/* All that one thread records of its regions. Each log is a segment of its own, so that a process maps only those of
 * its own threads. The agent keeps the logs that it has attached, even if their process is gone. */
#ifndef COMMON_SHM_THREAD_LOG_H
#define COMMON_SHM_THREAD_LOG_H

#include "common/shm/label_ring.h"
#include "common/shm/visits.h"
#include "common/tables/table_sums.h"

/* One thread's exact totals for one path. Times are in nanoseconds. */
struct path_time {
    int64_t calls, time, time_in_children;
};

struct thread_log {
    uint64_t token;           /* reserved by segment.h */
    _Atomic bool is_attached; /* by the agent. Otherwise the log's own rank reports the log, at close */
    int32_t rank, thread;
    struct label_ring ring;
    struct path_time times[MAX_PATHS];
    struct visits visits; /* its `list` points to `visit_list`, and is valid only in the process that writes the log */
    struct visit visit_list[];
};

/* Adds times[1] to times[paths] to the sums of paths and of regions. `threads` says how many threads had each path, or
 * is NULL if the times are those of a single thread. */
void path_times_add(struct table_sums *sums, const struct node_shm *shm, const struct path_time *times, size_t paths,
                    const int32_t *threads);

/* Returns a row of /regions with the region's key and names, no calls and no energy. */
struct region_row region_row_of(const struct region_entry *region);

/* Returns the visit at an index as a row. Its times count from the start of the node's run, and its node is not set. */
struct visit_row thread_log_visit(const struct thread_log *log, const struct node_shm *shm, size_t visit);

#endif

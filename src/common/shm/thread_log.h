/* All that one thread records of its regions. Each log is a segment of its own, so that a process maps only those of
 * its own threads. The agent keeps the logs that it has attached, even if their process is gone. */
#ifndef COMMON_SHM_THREAD_LOG_H
#define COMMON_SHM_THREAD_LOG_H

#include "common/shm/label_ring.h"
#include "common/shm/visits.h"
#include "common/tables/table_sums.h"

struct path_time {
    int64_t calls, time, time_in_children;
};

struct thread_log {
    uint64_t token;
    _Atomic bool is_attached; /* by the agent. Otherwise the log's own rank reports it, at close */
    int32_t rank, thread;
    struct label_ring ring;
    struct path_time times[MAX_PATHS];
    struct visits visits; /* `list` is the writing process's pointer to the next member */
    struct visit visit_list[];
};

/* Adds the calls and times of paths 1 to `paths` to the sums of paths and of regions. `threads` says how many threads
 * had each path, or is NULL if the times are those of one. */
void path_times_add(struct table_sums *sums, const struct node_shm *shm, const struct path_time *times, size_t paths,
                    const int32_t *threads);

/* A row of /regions with no figures. */
struct region_row region_row_of(const struct region_entry *region);

/* One visit as a row. Its times count from the start of the node's run, and its node is not set. */
struct visit_row thread_log_visit(const struct thread_log *log, const struct node_shm *shm, size_t visit);

#endif

/* Memory that a node's run shares with the processes of a launched job. */
#ifndef COMMON_SHM_RUN_SHM_H
#define COMMON_SHM_RUN_SHM_H

#include "common/shm/mark_log.h"
#include "common/shm/segment.h"

#include <semaphore.h>
#include <sys/types.h>

enum { RUN_MARKS = 1 << 16 };

struct run_shm {
    uint64_t token;

    /* For a launcher's descendants, which show the run their regions and samples without a word. */
    _Atomic bool is_measuring, was_cancelled;
    struct segment_address node_shm;
    int64_t begin;
    bool samples_functions;
    _Atomic pid_t program; /* the last that a launcher on the node started, or 0 */

    /* One rank puts its marks here. It posts `news` when they should not wait for the run's next look. */
    bool wants_each_mark; /* a meter is fast enough to be read at a mark */
    sem_t news;
    _Atomic int64_t marks_put;
    struct mark marks[RUN_MARKS];
    _Atomic int64_t marks_taken;
};

#endif

/* Memory that a node monitor shares with the processes of a launched job, for one run. */
#ifndef COMMON_SHM_RUN_SHM_H
#define COMMON_SHM_RUN_SHM_H

#include "common/shm/mark_log.h"
#include "common/shm/segment.h"

#include <semaphore.h>
#include <sys/types.h>

enum { RUN_MARKS = 1 << 16 };

struct run_shm {
    uint64_t token; /* reserved by segment.h */

    /* For descendants of `pm-mpi run`, which log their regions and samples without sending the node monitor a
     * message. */
    _Atomic bool is_measuring, was_cancelled;
    struct segment_address node_shm;
    int64_t begin;
    bool samples_functions;
    _Atomic pid_t program; /* the last program that `pm-mpi run` started on the node, or 0 */

    /* One rank puts its marks in this ring. It posts `news` for the first, and when others should not wait for the node
     * monitor's next poll. */
    bool wants_each_mark; /* a meter is fast enough to be read at a mark */
    sem_t news;
    _Atomic int64_t marks_put;
    struct mark marks[RUN_MARKS];
    _Atomic int64_t marks_taken;
};

#endif

/* The shared-memory logs of a node's threads, which the agent attaches as they appear. Any thread may make these
 * calls. */
#ifndef AGENT_ATTRIBUTION_ATTACHED_LOGS_H
#define AGENT_ATTRIBUTION_ATTACHED_LOGS_H

#include "common/shm/thread_log.h"

#include <pthread.h>

struct attached_logs {
    struct node_shm *shm;
    pthread_mutex_t lock;
    size_t tried;         /* how many of the addresses in `shm` have been tried */
    _Atomic size_t count; /* of `list`, which only grows */
    struct thread_log *list[MAX_THREAD_LOGS];
};

/* Attaches the logs that are new. A log that can't be attached is skipped for good. */
void attached_logs_update(struct attached_logs *logs);

/* Starts a thread that attaches each log as soon as it appears, since the log's process may be about to end. The
 * thread also notes the size and age of each file of sampled code. It never ends, so `logs` must not be freed. */
void attached_logs_watch(struct attached_logs *logs);

#endif

/* The logs of a node's threads, as the agent has attached them. Any thread may make these calls. */
#ifndef AGENT_ATTRIBUTION_ATTACHED_LOGS_H
#define AGENT_ATTRIBUTION_ATTACHED_LOGS_H

#include "common/shm/thread_log.h"

#include <pthread.h>

struct attached_logs {
    struct node_shm *shm;
    pthread_mutex_t lock;
    size_t tried;         /* of the addresses in `shm` */
    _Atomic size_t count; /* of `list`, which only grows */
    struct thread_log *list[MAX_THREAD_LOGS];
};

/* Attaches those that are new. */
void attached_logs_update(struct attached_logs *logs);

/* Starts a thread that does so as soon as there is one, since its process may be about to end. It also notes the
 * size and age of each file of sampled code. */
void attached_logs_watch(struct attached_logs *logs);

#endif

#include "agent/attribution/attached_logs.h"

#include "agent/attribution/modules.h"
#include "common/base/thread.h"

void attached_logs_update(struct attached_logs *logs)
{
    pthread_mutex_lock(&logs->lock);
    for (; logs->tried < min_size(logs->shm->log_count, MAX_THREAD_LOGS); logs->tried++) {
        struct thread_log *log = segment_attach(&logs->shm->log_addresses[logs->tried]);
        if (log) {
            log->is_attached = true;
            logs->list[logs->count] = log;
            logs->count++;
        }
    }
    logs->shm->logs_tried = (uint32_t)logs->tried;
    pthread_mutex_unlock(&logs->lock);
}

static void *watch(void *argument)
{
    struct attached_logs *logs = argument;
    for (;;) {
        sem_wait(&logs->shm->new_logs);
        attached_logs_update(logs);
        modules_describe(&logs->shm->samples);
    }
    return NULL;
}

void attached_logs_watch(struct attached_logs *logs)
{
    pthread_t thread;
    thread_start(&thread, "logs", watch, logs);
}

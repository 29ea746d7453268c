#include "agent/attribution/attached_logs.h"

#include "common/base/thread.h"

#include <sys/stat.h>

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

static void describe_modules(struct samples *samples)
{
    for (struct module *module = samples->modules + 1; module < samples->modules + MAX_MODULES && module->key;
         module++) {
        struct stat file;
        if (module->stage != MODULE_NAMED)
            continue;
        module->size = stat(module->path, &file) == 0 ? file.st_size : -1;
        module->modified = module->size < 0 ? 0 : file.st_mtime;
        module->stage = MODULE_DESCRIBED;
    }
}

static void *watch(void *argument)
{
    struct attached_logs *logs = argument;
    for (;;) {
        sem_wait(&logs->shm->new_logs);
        attached_logs_update(logs);
        describe_modules(&logs->shm->samples);
    }
    return NULL;
}

void attached_logs_watch(struct attached_logs *logs)
{
    pthread_t thread;
    thread_start(&thread, "logs", watch, logs);
}

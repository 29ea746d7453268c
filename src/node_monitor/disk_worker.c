#include "node_monitor/disk_worker.h"

#include "common/base/thread.h"

#include <semaphore.h>
#include <stddef.h>

static sem_t has_task;
static void (*_Atomic current_task)(void), (*after_task)(void);
static _Atomic uint64_t progress;

static void *work(void *unused)
{
    for (;;) {
        if (sem_wait(&has_task) != 0)
            continue;
        current_task();
        progress++;
        current_task = NULL;
        after_task();
    }
    return unused;
}

bool disk_worker_start(void (*done)(void))
{
    pthread_t thread;
    after_task = done;
    return sem_init(&has_task, false, 0) == 0 && thread_start(&thread, "disk", work, NULL);
}

bool disk_worker_is_idle(void)
{
    return current_task == NULL;
}

void disk_worker_give(void (*task)(void))
{
    current_task = task;
    sem_post(&has_task);
}

void disk_worker_note_progress(void)
{
    progress++;
}

uint64_t disk_worker_progress(void)
{
    return progress;
}

/* The only thread of a node monitor that touches the disk, so that a slow or dead disk holds up nothing else. It
 * does one task at a time. The main thread may touch a task's data only while the worker is idle. */
#ifndef NODE_MONITOR_DISK_WORKER_H
#define NODE_MONITOR_DISK_WORKER_H

#include <stdbool.h>
#include <stdint.h>

/* `done` is called on the worker's thread after each task. False if the thread can't start. */
bool disk_worker_start(void (*done)(void));

bool disk_worker_is_idle(void);

/* Starts a task, and does not wait for it. The worker must be idle. */
void disk_worker_give(void (*task)(void));

/* A task calls this whenever the disk has answered, so that a slow disk can be told from a dead disk. */
void disk_worker_note_progress(void);

/* A count that rises with each such call, and with each finished task. */
uint64_t disk_worker_progress(void);

#endif

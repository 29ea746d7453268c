/* The one thread of a node's run that touches the disk, so that a slow or dead one holds up nothing else. It does one
 * task at a time. What a task uses belongs to the main thread only while the worker is idle. */
#ifndef NODE_MONITOR_DISK_WORKER_H
#define NODE_MONITOR_DISK_WORKER_H

#include <stdbool.h>
#include <stdint.h>

/* `done` is called on the worker's thread after each task. False if the thread can't start. */
bool disk_worker_start(void (*done)(void));

bool disk_worker_is_idle(void);

/* The worker is idle. */
void disk_worker_give(void (*task)(void));

/* A task calls the first whenever the disk has answered, and the second rises each time. */
void disk_worker_note_step(void);
uint64_t disk_worker_steps(void);

#endif

/* Samples where each thread of the process is running, on a timer of its own CPU time: one that sleeps is never woken.
 */
#ifndef PRELOAD_THREADS_H
#define PRELOAD_THREADS_H

#include "shm/node_shm.h"

/* The threads that there are, and those to come. */
void threads_start_sampling(struct node_shm *shm);

/* Waits for handlers that are under way. False if one is stuck, and may yet write in the node's memory. */
bool threads_stop_sampling(void);

#endif

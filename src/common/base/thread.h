/* Threads that start, wait and wake through these calls can also run in simulated time. */
#ifndef COMMON_BASE_THREAD_H
#define COMMON_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* It takes no signal, and is named "pm_mpi NAME". */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
void thread_join(pthread_t thread);

/* The condition's timed waits are on the monotonic clock. */
void thread_init_waiting(pthread_mutex_t *lock, pthread_cond_t *condition);

/* Wakes every thread that waits on the condition. */
void thread_wake(pthread_cond_t *condition);

/* Returns false once the time has come, and true if it was woken before. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time);

#endif

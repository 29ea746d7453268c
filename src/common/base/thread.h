/* Threads and condition variables. Code that starts, waits and wakes through these calls can also be tested in
 * simulated time. */
#ifndef COMMON_BASE_THREAD_H
#define COMMON_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread named "pm_mpi NAME", with every signal blocked. Returns false if the thread can't be created. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
void thread_join(pthread_t thread);

/* Initialises a lock, and a condition whose timed waits are on the monotonic clock. */
void thread_init_waiting(pthread_mutex_t *lock, pthread_cond_t *condition);

/* Wakes every thread that waits on the condition. */
void thread_wake(pthread_cond_t *condition);

/* Waits on the condition until clock_now() reaches `time`. The caller holds the lock. Returns false once the time has
 * come, and true after an earlier wake-up, which may be spurious. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time);

#endif

/* Lets one thread at a time into the process's run. */
#ifndef RANK_RUN_LOCK_H
#define RANK_RUN_LOCK_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* 0 when free, and otherwise the holding thread. */
typedef _Atomic uintptr_t run_lock;

enum run_lock_use { LOCK_IF_FREE, LOCK_WHEN_FREE };

/* It always fails for a thread that holds the lock already, as a signal handler's may. */
static inline bool run_lock_take(run_lock *lock, enum run_lock_use use)
{
    const uintptr_t self = (uintptr_t)pthread_self();
    for (uintptr_t holder = 0;
         !atomic_compare_exchange_strong_explicit(lock, &holder, self, memory_order_acquire, memory_order_relaxed);
         holder = 0) {
        if (use == LOCK_IF_FREE || holder == self)
            return false;
        sched_yield();
    }
    return true;
}

static inline bool run_lock_is_own(run_lock *lock)
{
    return atomic_load_explicit(lock, memory_order_relaxed) == (uintptr_t)pthread_self();
}

static inline void run_lock_give(run_lock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

#endif

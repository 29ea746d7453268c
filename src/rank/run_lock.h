/* A spin lock that lets one thread at a time into the process's run. It knows its holder, so a signal handler that
 * interrupts the holder fails to take it, and does not deadlock. */
#ifndef RANK_RUN_LOCK_H
#define RANK_RUN_LOCK_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* 0 when free, and otherwise the holding thread. */
typedef _Atomic uintptr_t run_lock;

enum run_lock_mode { LOCK_IF_FREE, LOCK_WHEN_FREE };

/* Returns whether the lock was taken. LOCK_IF_FREE fails if another thread holds it, and LOCK_WHEN_FREE waits. Both
 * fail if the calling thread holds it already. */
static inline bool run_lock_take(run_lock *lock, enum run_lock_mode mode)
{
    const uintptr_t self = (uintptr_t)pthread_self();
    for (uintptr_t holder = 0;
         !atomic_compare_exchange_strong_explicit(lock, &holder, self, memory_order_acquire, memory_order_relaxed);
         holder = 0) {
        if (mode == LOCK_IF_FREE || holder == self)
            return false;
        sched_yield();
    }
    return true;
}

static inline bool run_lock_is_held_by_caller(run_lock *lock)
{
    return atomic_load_explicit(lock, memory_order_relaxed) == (uintptr_t)pthread_self();
}

static inline void run_lock_release(run_lock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

#endif

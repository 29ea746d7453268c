/* Lets one thread at a time into the process's run. */
#ifndef LIBRARY_API_RUN_LOCK_H
#define LIBRARY_API_RUN_LOCK_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* 0 when free. Otherwise the holding thread, plus 1 if it holds the lock for the launcher and not for the program. */
typedef _Atomic uintptr_t run_lock;

enum run_lock_use {
    LOCK_FOR_MARK,     /* waits for the launcher, and fails if another of the program's calls is under way */
    LOCK_FOR_CLOSE,    /* waits */
    LOCK_FOR_LAUNCHER, /* waits */
    LOCK_IF_FREE       /* for the launcher, and never waits */
};

/* It always fails for a thread that holds the lock already, as a signal handler's may. */
static inline bool run_lock_take(run_lock *lock, enum run_lock_use use)
{
    const uintptr_t self = (uintptr_t)pthread_self(), own = self + (use >= LOCK_FOR_LAUNCHER);
    for (uintptr_t holder = 0;
         !atomic_compare_exchange_strong_explicit(lock, &holder, own, memory_order_acquire, memory_order_relaxed);
         holder = 0) {
        if (use == LOCK_IF_FREE || (holder & ~(uintptr_t)1) == self || (use == LOCK_FOR_MARK && !(holder & 1)))
            return false;
        sched_yield();
    }
    return true;
}

static inline void run_lock_give(run_lock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

#endif

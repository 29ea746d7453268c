#include "common/base/thread.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <signal.h>

/* The default stack size follows `ulimit -s`, which Fortran jobs often raise to gigabytes. */
enum { STACK_BYTES = 2 << 20 };

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, old_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old_mask);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    char full_name[16];
    text_format(full_name, sizeof full_name, "pm_mpi %s", name);
    if (started)
        pthread_setname_np(*thread, full_name);
    return started;
}

void thread_join(pthread_t thread)
{
    pthread_join(thread, NULL);
}

void thread_wake(pthread_cond_t *condition)
{
    pthread_cond_broadcast(condition);
}

void thread_init_waiting(pthread_mutex_t *lock, pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(lock, NULL);
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time)
{
    const struct timespec due = to_timespec(time);
    if (pthread_cond_timedwait(condition, lock, &due) == 0)
        return true;
    const int64_t left = time - clock_now();
    /* A tool that shifts the wall clock can make every timed wait end at once. Sleep, so that the caller does not
     * spin. */
    if (left > 0) {
        pthread_mutex_unlock(lock);
        clock_nap(min_i64(left, 10 * MILLISECOND));
        pthread_mutex_lock(lock);
    }
    return left > 0;
}

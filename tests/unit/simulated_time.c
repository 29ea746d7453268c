/* Takes the place of base/clock.c and base/thread.c in a test that links it. Threads are real, but only one runs at a
 * time. When it waits, the clock jumps to the earliest time at which any is due. So a test gives the same result on
 * every run, and an hour of it takes no longer than its arithmetic. */
#include "simulated_node.h"

#include "common/base/clock.h"
#include "common/base/common.h"
#include "common/base/thread.h"

#include <stdlib.h>

enum { MAX_THREADS = 32 };

static struct simulated_thread {
    pthread_t id;
    pthread_cond_t turn;
    bool exists;
    int64_t due;
    const void *awaited; /* a condition, or a thread that is being joined */
    void *(*run)(void *);
    void *argument;
} threads[MAX_THREADS] = {{.turn = PTHREAD_COND_INITIALIZER, .exists = true}};

static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
static struct simulated_thread *running = threads;
static int64_t now = 1000 * SECOND;

static void await_turn(struct simulated_thread *thread)
{
    pthread_mutex_lock(&turn_lock);
    while (running != thread)
        pthread_cond_wait(&thread->turn, &turn_lock); // NOLINT(bugprone-spuriously-wake-up-functions,cert-con*)
    pthread_mutex_unlock(&turn_lock);
}

static void run_earliest(void)
{
    struct simulated_thread *next = threads;
    for (struct simulated_thread *thread = threads; thread < threads + MAX_THREADS; thread++)
        if (thread->exists && thread->due < next->due)
            next = thread;
    if (next->due == INT64_MAX)
        abort(); /* every thread waits for another */
    now = max_i64(now, next->due);
    pthread_mutex_lock(&turn_lock);
    running = next;
    pthread_cond_signal(&next->turn);
    pthread_mutex_unlock(&turn_lock);
}

/* Returns whether the thread was woken before the time. */
static bool wait_for(const void *awaited, int64_t time)
{
    struct simulated_thread *thread = running;
    thread->awaited = awaited;
    thread->due = time;
    run_earliest();
    await_turn(thread);
    const bool was_woken = thread->awaited != awaited;
    thread->awaited = NULL;
    return was_woken;
}

static void wake_all(const void *awaited)
{
    for (struct simulated_thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (thread->awaited == awaited) {
            thread->awaited = NULL;
            thread->due = now;
        }
    }
}

int64_t clock_now(void)
{
    return now;
}

bool clock_has_cycle_counter(void)
{
    return false;
}

int64_t clock_thread_cpu_time(void)
{
    return 0;
}

void clock_nap(int64_t nanoseconds)
{
    wait_for(NULL, now + nanoseconds);
}

void simulated_time_skip(int64_t length)
{
    now += length;
}

static void *run_in_turn(void *argument)
{
    struct simulated_thread *thread = argument;
    await_turn(thread);
    thread->run(thread->argument);
    thread->exists = false;
    wake_all(thread);
    run_earliest();
    return NULL;
}

bool thread_start(pthread_t *id, const char *name, void *(*run)(void *), void *argument)
{
    (void)name;
    struct simulated_thread *thread = threads;
    while (thread->exists)
        if (++thread == threads + MAX_THREADS)
            return false;
    *thread = (struct simulated_thread){
        .turn = PTHREAD_COND_INITIALIZER, .exists = true, .due = now, .run = run, .argument = argument};
    if (pthread_create(&thread->id, NULL, run_in_turn, thread) != 0)
        abort();
    *id = thread->id;
    return true;
}

void thread_join(pthread_t id)
{
    for (struct simulated_thread *thread = threads + 1; thread < threads + MAX_THREADS; thread++)
        if (thread->exists && pthread_equal(thread->id, id))
            wait_for(thread, INT64_MAX);
    pthread_join(id, NULL);
}

void thread_init_waiting(pthread_mutex_t *lock, pthread_cond_t *condition)
{
    pthread_mutex_init(lock, NULL);
    pthread_cond_init(condition, NULL);
}

void thread_wake(pthread_cond_t *condition)
{
    wake_all(condition);
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time)
{
    pthread_mutex_unlock(lock);
    const bool was_woken = wait_for(condition, time);
    pthread_mutex_lock(lock);
    return was_woken;
}

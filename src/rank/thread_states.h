/* The state of each thread that has regions. A thread holds its own for the length of a call, and the close takes
 * each in turn, so the two never touch one at once. */
#ifndef RANK_THREAD_STATES_H
#define RANK_THREAD_STATES_H

#include "rank/regions.h"

#include <pthread.h>

/* A thread that ends leaves its state to the next that starts. States are never freed. */
struct thread_state {
    _Atomic bool is_held;
    unsigned run; /* that the rest belongs to */
    struct node_shm *shm;
    int64_t begin;
    uint64_t run_identity; /* among the runs of any copy of this code */
    struct thread_log *log;
    int64_t quantum; /* of the last record */
    unsigned depth, ignored;
    struct frame {
        int64_t begin;
        unsigned path, region;
        const char *wrapped; /* the name, if regions_enter began it */
    } stack[MAX_REGION_DEPTH + 1];

    struct segment_address log_address;
    int number;
    bool has_thread, was_stuck;
    struct thread_state *next;
};

extern _Atomic unsigned open_region_run; /* 0 if there is none */
extern pthread_key_t thread_state_key;

struct thread_state *thread_state_join_run(void);

static inline void thread_state_give(struct thread_state *state)
{
    atomic_store_explicit(&state->is_held, false, memory_order_release);
}

/* The calling thread's, to be given back. NULL if no run is open, memory is lacking, or the thread holds it already, as
 * in a signal handler. */
static inline struct thread_state *thread_state_take(void)
{
    if (atomic_load_explicit(&open_region_run, memory_order_acquire) == 0)
        return NULL;
    struct thread_state *state = pthread_getspecific(thread_state_key);
    if (!state)
        return thread_state_join_run();
    if (atomic_exchange(&state->is_held, true))
        return NULL;
    if (state->log && state->run == open_region_run)
        return state;
    thread_state_give(state);
    return thread_state_join_run();
}

/* Ends all of a thread's open regions. regions.c defines it. */
void regions_leave_all(struct thread_state *state, int64_t now);
void regions_forget_errors(void);

#endif

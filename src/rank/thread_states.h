/* The state of each thread that has regions; private to the files of regions.h. A thread holds its own state for
 * the length of a call, and regions_stop holds each state in turn, so the two never touch a state at once. */
#ifndef RANK_THREAD_STATES_H
#define RANK_THREAD_STATES_H

#include "common/base/cycle_clock.h"
#include "rank/own_cost.h"
#include "rank/regions.h"

#include <pthread.h>

enum { RECENT_BITS = 7 };

/* A thread that ends leaves its state to the next that starts. States are never freed. */
struct thread_state {
    _Atomic bool is_held;
    _Atomic bool is_borrowed; /* another thread holds it, or is about to: see thread_states_try_others */
    unsigned run;             /* the number of the run that the fields down to `recent` belong to */
    struct node_shm *shm;
    int64_t begin; /* of the run, on the node's clock */
    struct thread_log *log;
    int64_t quantum; /* of the last record in the log's ring */
    unsigned depth;
    unsigned ignored_depth; /* refused regions that have yet to be ended */
    struct call_timer timer;
    struct cycle_clock clock;
    struct frame {
        int64_t begin;
        unsigned path, region;
        uint64_t tag;              /* 0 unless the region is an annotation */
        const char *wrapped_name;  /* NULL unless regions_enter began the region */
    } stack[MAX_REGION_DEPTH + 1]; /* stack[0] is outside any region */
    /* Paths that the thread has entered, by a hash of the name's address and the parent. They save two lookups. */
    struct recent_path {
        const char *name; /* the caller's pointer, whose text may have changed since */
        uint16_t parent, region, path;
    } recent[1 << RECENT_BITS];

    struct segment_address log_address;
    int number; /* of the thread, as the file gives it */
    bool has_thread;
    bool was_stuck; /* regions_stop gave up waiting for the thread to release the state */
    struct thread_state *next;
};

extern _Atomic unsigned open_region_run; /* the number of the open run; 0 if there is none */
extern pthread_key_t thread_state_key;

/* The slow path of thread_state_take: gives the thread a state and a log for the open run. */
struct thread_state *thread_state_join_run(void);

/* For a thread that found its own state held: waits briefly if another thread has borrowed it, and tries once more. */
bool thread_state_take_back(struct thread_state *state);

/* Holds each of the other threads' states in turn, and calls `try` with it, until that returns true. */
void thread_states_try_others(bool (*try)(struct thread_state *state, uint64_t tag), uint64_t tag);

static inline void thread_state_release(struct thread_state *state)
{
    atomic_store_explicit(&state->is_held, false, memory_order_release);
}

/* Takes the calling thread's state for a call, which must end with thread_state_give_back. NULL if no run is open, if
 * memory is lacking, or if the state is held already, as when a signal handler interrupts a call. */
static inline struct thread_state *thread_state_take(void)
{
    if (atomic_load_explicit(&open_region_run, memory_order_acquire) == 0)
        return NULL;
    struct thread_state *state = pthread_getspecific(thread_state_key);
    if (!state)
        return thread_state_join_run();
    if (atomic_exchange(&state->is_held, true) && !thread_state_take_back(state))
        return NULL;
    if (state->log && state->run == open_region_run) {
        call_timer_start(&state->timer);
        return state;
    }
    thread_state_release(state);
    return thread_state_join_run();
}

static inline void thread_state_give_back(struct thread_state *state)
{
    call_timer_stop(&state->timer);
    thread_state_release(state);
}

/* The time since the run began. */
static inline int64_t thread_state_now(struct thread_state *state)
{
    return cycle_clock_now(&state->clock) - state->begin;
}

/* regions.c defines these two. The first ends all of a thread's open regions at `now`, a time since the run began. */
void regions_leave_all(struct thread_state *state, int64_t now);
void regions_forget_errors(void);

#endif

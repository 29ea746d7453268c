/* Pushes and pops a thread's open regions. The caller holds the thread's state. Private to the files of regions.h. */
#ifndef RANK_REGION_STACK_H
#define RANK_REGION_STACK_H

#include "rank/thread_states.h"

/* Tells the node's agent that the thread was in the path `left` until now, and is in `entered` from now. */
static inline void region_stack_publish(struct thread_state *state, int64_t now, unsigned left, unsigned entered)
{
    if (now >> QUANTUM_BITS != state->quantum) {
        state->quantum = now >> QUANTUM_BITS;
        label_ring_put(&state->log->ring, now, left);
    }
    atomic_store_explicit(&state->log->ring.current, entered, memory_order_release);
}

__attribute__((always_inline)) static inline void region_stack_pop(struct thread_state *state, int64_t now)
{
    const struct frame *frame = &state->stack[state->depth--];
    const unsigned parent = frame[-1].path;
    const int64_t time = max_i64(0, now - frame->begin);
    state->log->times[frame->path].calls++;
    state->log->times[frame->path].time += time;
    state->log->times[parent].time_in_children += time;
    region_stack_publish(state, now, frame->path, parent);
    visits_add(&state->log->visits,
               (struct visit){.begin = frame->begin, .end = frame->begin + time, .path = frame->path});
}

/* Enters `frame.path`, which is that of `frame.region` inside the innermost open region. */
__attribute__((always_inline)) static inline void region_stack_push_path(struct thread_state *state, struct frame frame)
{
    frame.begin = thread_state_now(state);
    region_stack_publish(state, frame.begin, state->stack[state->depth].path, frame.path);
    state->stack[++state->depth] = frame;
}

/* False if the node has no room for the region (which is then 0) or for its path. */
bool region_stack_push(struct thread_state *state, unsigned region, const char *wrapped_name, uint64_t tag);

/* Ends the region at a depth, and only that one. The regions inside it are ended too, and then begun again outside it.
 */
void region_stack_remove(struct thread_state *state, unsigned depth);

/* Keeps a message for the run's first error of each kind. `suffix` is appended to it. Returns PM_MPI_BAD_ARGUMENT. */
int regions_note_error(enum region_error error, const char *name, const char *suffix);

#endif

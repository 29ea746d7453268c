/* Where the process's open OpenMP parallel region was begun, so that its worker threads' samples can be given the same
 * callers. Those callers' frames stay as they are for as long as the region is open. */
#ifndef PRELOAD_PARALLEL_START_H
#define PRELOAD_PARALLEL_START_H

#include "preload/binding.h"
#include "preload/unwinder.h"

#include <pthread.h>

struct parallel_start {
    struct frame_registers caller;
    const struct binding *binding;
    uint64_t number; /* tells one opening from the next */
    pthread_t thread;
};

/* For a wrapped call that begins a parallel region. False if one is open already. Call parallel_start_close only if it
 * returned true. */
bool parallel_start_open(const struct call *call);
void parallel_start_close(void);

/* False if no region is open, or if several threads have begun regions, since it is then not known whose worker a
 * thread is. Both are safe in a signal handler. */
bool parallel_start_get(struct parallel_start *start);
bool parallel_start_is_still_open(const struct parallel_start *start);

/* An address in OpenMP's library. During the first call, the loader has put it only in the slot. */
static inline uintptr_t parallel_start_run_time(const struct parallel_start *start)
{
    return start->binding->is_lazy ? *start->binding->slot : start->binding->target;
}

#endif

/* Finds the function that a call would have reached without this library. */
#ifndef PRELOAD_LOOKUP_H
#define PRELOAD_LOOKUP_H

#include <stdatomic.h>

typedef void (*any_function)(void);

struct target {
    const char *symbol;
    _Atomic any_function global; /* once it is known to be the same for every caller */
};

/* If nothing defines it, the process ends as the loader would have ended it. */
any_function lookup_for_caller(struct target *target, const void *caller);

static inline any_function lookup(struct target *target, const void *caller)
{
    const any_function global = atomic_load_explicit(&target->global, memory_order_acquire);
    return global ? global : lookup_for_caller(target, caller);
}

#endif

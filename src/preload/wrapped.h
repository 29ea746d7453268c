/* The table of functions whose calls the preload wraps. */
#ifndef PRELOAD_WRAPPED_H
#define PRELOAD_WRAPPED_H

#include <stdbool.h>
#include <stdint.h>

enum wrapped_kind {
    WRAPPED_REGION, /* the call is only timed, as a region */
    WRAPPED_INIT,
    WRAPPED_SESSION_INIT,
    WRAPPED_FINALIZE,
    WRAPPED_PCONTROL,
    WRAPPED_SPAWN,
    WRAPPED_SPAWN_MULTIPLE,
    /* Annotations. Those that begin a parallel region come last. */
    WRAPPED_ROCTX_PUSH,
    WRAPPED_ROCTX_POP,
    WRAPPED_ROCTX_START,
    WRAPPED_ROCTX_STOP,
    WRAPPED_GNU_PARALLEL,
    WRAPPED_LLVM_PARALLEL,
    WRAPPED_LLVM_PARALLEL_VARIADIC,
    /* A program that calls these may be about to use a library that it has just loaded. They must stay last. */
    WRAPPED_DLOPEN,
    WRAPPED_DLSYM
};

static inline bool wrapped_is_annotation(enum wrapped_kind kind)
{
    return kind >= WRAPPED_ROCTX_PUSH && kind < WRAPPED_DLOPEN;
}

struct wrapped_name {
    const char *symbol;
    const char *region; /* the region's name, for WRAPPED_REGION */
    enum wrapped_kind kind;
    unsigned arguments; /* how many the function takes */
};

/* Finds a symbol's entry; NULL if it is not wrapped. An MPI name also matches in its PMPI_ form, which Fortran's
 * bindings and other tools call, and in its large-count form (_c). Not thread-safe. */
struct wrapped_name *wrapped_find(const char *symbol);

#endif

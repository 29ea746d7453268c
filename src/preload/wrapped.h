/* The names whose calls the preload sees. */
#ifndef PRELOAD_WRAPPED_H
#define PRELOAD_WRAPPED_H

#include <stdbool.h>
#include <stdint.h>

enum wrapped_kind {
    WRAPPED_REGION,
    WRAPPED_INIT,
    WRAPPED_SESSION_INIT,
    WRAPPED_FINALIZE,
    WRAPPED_PCONTROL,
    WRAPPED_SPAWN,
    WRAPPED_SPAWN_MULTIPLE,
    /* After these, a program may be about to call a library that it has just loaded. */
    WRAPPED_DLOPEN,
    WRAPPED_DLSYM
};

struct wrapped {
    const char *symbol, *region;
    enum wrapped_kind kind;
    unsigned arguments;
    _Atomic uint64_t known; /* for regions_enter */
};

/* NULL for any other name. MPI's also have their PMPI_ and their large-count forms, which is how Fortran's bindings
 * and other tools call them. For one thread at a time. */
struct wrapped *wrapped_find(const char *symbol);

#endif

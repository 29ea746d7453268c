/* What libpmmpi_preload.so and the library need of each other. Only the library knows MPI's types. */
#ifndef LIBRARY_PRELOAD_ABI_H
#define LIBRARY_PRELOAD_ABI_H

#include "shm/node_shm.h"

struct core {
    char version[16]; /* nothing that follows is used unless it is the preload's own */

    /* Collective, after MPI_Init. Rank 0 calls `claim`, and there is a run unless that says no. */
    void (*start)(bool (*claim)(void));

    /* A wrapped call is a region. After one of MPI's, made from `caller`, the library may call MPI too. */
    bool (*enter)(const char *name, _Atomic uint64_t *known);
    int64_t (*leave)(const char *name);
    void (*after_mpi_call)(const void *caller, int64_t now);

    void (*mark)(int level);
};

struct function_sampler {
    void (*start)(struct node_shm *shm);
    bool (*stop)(void); /* false if a signal handler may still write in the node's memory */
};

struct preload {
    struct function_sampler sampler;
    void (*note_file)(
        const char *path); /* on rank 0, when a run has begun or closed it; empty if it may not be readable */
};

/* The preload's. A copy of the library calls it when it is loaded; the first to do so is the one that is used. */
const struct preload *pm_mpi_preload_attach(const struct core *core);

#endif

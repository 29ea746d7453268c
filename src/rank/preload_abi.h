/* What libpmmpi_preload.so and the library need of each other. Only the library knows MPI's types. */
#ifndef RANK_PRELOAD_ABI_H
#define RANK_PRELOAD_ABI_H

#include "common/base/buffer.h"
#include "common/settings/settings.h"
#include "common/shm/node_shm.h"
#include "common/tables/schema.h"

/* A wrapped call is a region. */
struct region_calls {
    bool (*enter)(const char *name, _Atomic uint64_t *known);
    void (*leave)(const char *name);
};

/* Takes the parts of nodes that share no folder with the first to rank 0, at the start of MPI_Finalize. */
struct part_carrier {
    bool (*has_part)(void);
    void (*take_part)(struct buffer *part); /* on every rank, if any has one */
    void (*store_part)(const void *bytes, size_t size);
};

struct core {
    char version[16]; /* nothing that follows is used unless it is the preload's own */

    struct region_calls regions; /* of a run that the program has opened */
    bool (*is_calling)(void);    /* whether this thread's MPI calls are the library's own */
    void (*note_init)(void);

    /* These two are collective over MPI_COMM_WORLD, and so only for a job whose ranks all have the preload. The first
     * gives every rank the settings of rank 0, unless they are NULL, and returns whether the second may follow. */
    bool (*link_ranks)(struct settings *settings, const struct part_carrier *carrier);
    void (*barrier)(void);
};

struct function_sampler {
    void (*start)(struct node_shm *shm);
    bool (*stop)(void); /* false if a signal handler may still write in the node's memory */
};

struct preload {
    struct function_sampler sampler;
    void (*note_file)(const char *path); /* on rank 0, at open and close; empty if it may not be readable */

    /* The launcher's run, which takes the program's regions and marks until the program opens its own. Giving way
     * returns whether the user has been warned about meters. A barrier does nothing unless the ranks are linked. */
    bool (*has_run)(void);
    bool (*give_way)(void);
    int (*region_begin)(const char *name, const char *variant);
    int (*region_end)(const char *name);
    void (*mark)(int64_t step, int substep, enum row_kind kind);
    void (*barrier)(void);
};

/* The preload's. A copy of the library calls it when it is loaded; the first to do so is the one that is used. */
const struct preload *pm_mpi_preload_attach(const struct core *core);

#endif

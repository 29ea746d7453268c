/* The interface between the preload (libpmmpi_preload.so) and the library (libpmmpi): a table of functions for each
 * direction. The preload links no MPI, so it sends its MPI messages through the library. */
#ifndef RANK_PRELOAD_ABI_H
#define RANK_PRELOAD_ABI_H

#include "common/base/buffer.h"
#include "common/settings/settings.h"
#include "common/shm/node_shm.h"
#include "common/tables/schema.h"
#include "rank/live_figures.h"
#include "rank/regions.h"

/* Begins and ends the region of a wrapped call or an annotation, as regions.h does. The preload and the library each
 * have a copy of the code for regions, and the one that has the open run is used. */
struct region_calls {
    bool (*enter)(const char *name);
    void (*leave)(const char *name);
    void (*begin_annotation)(const struct annotation *annotation);
    void (*end_annotation)(uint64_t tag, bool may_be_elsewhere);
};

#define OWN_REGION_CALLS                                                                                               \
    {                                                                                                                  \
        .enter = regions_enter, .leave = regions_leave, .begin_annotation = regions_begin_annotation,                  \
        .end_annotation = regions_end_annotation                                                                       \
    }

/* The preload's callbacks for carrying parts to rank 0 over MPI, at the start of MPI_Finalize. Only a node that shares
 * no folder with rank 0's needs its part carried. */
struct part_carrier {
    bool (*has_part)(void);                 /* whether this rank has its node's part to send */
    void (*take_part)(struct buffer *part); /* called on every rank if any has a part; others append nothing */
    void (*store_part)(const void *bytes, size_t size); /* on rank 0 */
};

/* What the library offers the preload. */
struct library_calls {
    char version[16]; /* the preload uses the other fields only if this is its own version */

    struct region_calls regions; /* of a run that the program has opened */
    bool (*is_calling)(void);    /* whether this thread's MPI calls are the library's own */
    void (*after_init)(void);    /* to be called right after MPI_Init */

    const struct substep_names *substep_names;

    /* As launch_comm_open and launch_comm_barrier. Both are collective over MPI_COMM_WORLD, and so only for a job whose
     * ranks all have the preload. */
    bool (*open_comm)(struct settings *settings, const struct part_carrier *carrier);
    void (*barrier)(void);
};

/* As function_sampler_start and function_sampler_stop. */
struct function_sampler {
    void (*start)(struct node_shm *shm);
    bool (*stop)(void); /* false if a signal handler may still write in the node's memory */
};

/* What the preload offers the library. */
struct preload_calls {
    struct function_sampler sampler;
    void (*note_file)(const char *path); /* on rank 0, at open and close; "" if the file may be unreadable */

    /* The launcher's run takes the program's regions and marks until the program opens its own. `cancel_run` returns
     * whether the user has been warned about meters. `barrier` does nothing unless `open_comm` has succeeded. */
    bool (*has_run)(void);
    bool (*cancel_run)(void);
    int (*region_begin)(const char *name, const char *variant);
    int (*region_end)(const char *name);
    void (*mark)(int64_t step, int substep, enum row_kind kind);
    void (*barrier)(void);
    void (*take_substep_names)(void); /* to be called when the library's have changed */
    void (*take_work)(const struct work *so_far);
    int (*energy)(pm_mpi_scope_e scope, struct energy_so_far *energy);
};

/* Defined by the preload. Each copy of the library calls it when loaded, and `library` must last. Returns NULL to any
 * copy but the first, and to a copy of another version. */
const struct preload_calls *pm_mpi_preload_attach(const struct library_calls *library);

#endif

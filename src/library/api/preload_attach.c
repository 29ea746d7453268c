/* Attaches the library to the preload, if the process has one, when the library is loaded. */
#include "library/api/session.h"
#include "library/mpi/launch_comm.h"
#include "rank/regions.h"

#include <dlfcn.h>

static bool open_comm(struct settings *settings, const struct part_carrier *carrier)
{
    session_close_at_finalize();
    return launch_comm_open(settings, carrier);
}

static const struct library_calls library = {.version = PM_MPI_VERSION,
                                             .regions = OWN_REGION_CALLS,
                                             .is_calling = session_is_calling,
                                             .after_init = session_close_at_finalize,
                                             .substep_names = &session_substep_names,
                                             .open_comm = open_comm,
                                             .barrier = launch_comm_barrier};

__attribute__((constructor)) static void attach(void)
{
    const struct preload_calls *(*attach_to)(const struct library_calls *);
    *(void **)&attach_to = dlsym(RTLD_DEFAULT, "pm_mpi_preload_attach");
    if (attach_to)
        session_use_preload(attach_to(&library));
    else
        dlerror(); /* the program must not find our error */
}

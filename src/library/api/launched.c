/* The library's side of libpmmpi_preload.so. */
#include "library/api/session.h"
#include "library/mpi/rank_link.h"
#include "rank/regions.h"

#include <dlfcn.h>

static bool link_ranks(struct settings *settings, const struct part_carrier *carrier)
{
    session_await_finalize();
    return rank_link_open(settings, carrier);
}

static const struct core core = {.version = PM_MPI_VERSION,
                                 .regions = {.enter = regions_enter, .leave = regions_leave},
                                 .is_calling = session_is_calling,
                                 .note_init = session_await_finalize,
                                 .link_ranks = link_ranks,
                                 .barrier = rank_link_barrier};

__attribute__((constructor)) static void attach(void)
{
    const struct preload *(*attach_to)(const struct core *);
    *(void **)&attach_to = dlsym(RTLD_DEFAULT, "pm_mpi_preload_attach");
    if (attach_to)
        session_use_preload(attach_to(&core));
    else
        dlerror(); /* the program must not find our error */
}

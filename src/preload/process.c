#include "preload/process.h"

#include "base/message.h"
#include "base/text.h"
#include "config.h"
#include "library/regions.h"
#include "preload/threads.h"
#include "settings/batch.h"
#include "shm/launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pm_mpi_lib.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_WAIT_FOR_LAUNCHER (5 * SECOND)

const struct core *_Atomic process_core;
_Thread_local bool process_is_in_call __attribute__((tls_model("initial-exec")));

static const struct core regions_only = {.enter = regions_enter, .leave = regions_leave};
static const struct core *library;
static struct launch *launch;
static struct node_shm *launchers_shm;

__attribute__((constructor)) static void join_launchers_run(void)
{
    const int error = errno;
    launch = launch_find();
    launchers_shm = launch && launch->is_measuring ? segment_attach(&launch->shm) : NULL;
    if (launchers_shm) {
        regions_start(&(struct region_options){.shm = launchers_shm, .is_shared = true, .begin = launch->begin});
        process_core = &regions_only;
        if (launch->samples_functions)
            threads_start_sampling(launchers_shm);
    }
    errno = error;
}

__attribute__((destructor)) static void hand_over_logs(void)
{
    regions_await_agent();
}

static void leave_launchers_run(void)
{
    process_core = NULL;
    if (!launchers_shm)
        return;
    const bool has_stopped = threads_stop_sampling();
    regions_stop(clock_now() - launch->begin);
    if (regions_release() && has_stopped)
        segment_detach(launchers_shm, &launch->shm);
}

/* AddressSanitizer ends a program in which another library is loaded before its own, unless this says otherwise. A
 * program's own definition comes first. */
PUBLIC const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier,cert-dcl*)
{
    return "verify_asan_link_order=0";
}

static void note_file(const char *path)
{
    if (launch)
        text_copy(launch->path, sizeof launch->path, path);
}

PUBLIC const struct preload *pm_mpi_preload_attach(const struct core *core)
{
    static const struct preload preload = {{threads_start_sampling, threads_stop_sampling}, note_file};
    if (library)
        return NULL;
    library = core;
    return strcmp(core->version, PM_MPI_VERSION) == 0 ? &preload : NULL;
}

static bool is_first_to_claim;

static bool claim(void)
{
    if (!is_first_to_claim || !launch)
        return is_first_to_claim;
    if (atomic_exchange(&launch->is_claimed, true))
        return false;
    /* The launcher's own run has to be out of the file's way. */
    sem_post(&launch->news);
    for (const int64_t start = clock_now(); launch->is_measuring && clock_now() - start < LONGEST_WAIT_FOR_LAUNCHER;)
        clock_nap(MILLISECOND);
    return true;
}

/* Handles and constants differ between MPIs, so only the very library that pm_mpi was linked with will do. */
static bool has_our_mpi(void)
{
    char names[] = MPI_LIBRARIES, *rest = names;
    const void *programs = dlsym(RTLD_DEFAULT, "PMPI_Init");
    bool found = false;
    for (const char *name; !found && (name = strsep(&rest, " "));) {
        void *loaded = *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        const void *ours = loaded ? dlsym(loaded, "PMPI_Init") : NULL;
        found = ours && (!programs || programs == ours);
        if (loaded)
            dlclose(loaded);
    }
    return found;
}

/* From beside this one. It attaches itself. */
static bool load_library(char *problem, size_t size)
{
    Dl_info own;
    char path[PATH_MAX];
    if (!library && !has_our_mpi()) {
        text_copy(problem, size,
                  "the program was built with another MPI than pm_mpi, which needs " MPI_LIBRARIES
                  ". Build pm_mpi with the program's MPI");
        return false;
    }
    if (!library && dladdr(&library, &own)) {
        const char *slash = strrchr(own.dli_fname, '/');
        text_format(path, sizeof path, "%.*s" LIBRARY_NAME, slash ? (int)(slash + 1 - own.dli_fname) : 0,
                    own.dli_fname);
        if (!dlopen(path, RTLD_LAZY | RTLD_LOCAL))
            text_format(problem, size, "pm_mpi's library can't be loaded: %s", dlerror());
    }
    if (library && strcmp(library->version, PM_MPI_VERSION) != 0)
        text_format(problem, size, "the program is linked with pm_mpi %s, and this is " PM_MPI_VERSION,
                    library->version);
    return library && !problem[0];
}

void process_start_run(void)
{
    static bool has_started;
    char problem[512] = "";
    if (has_started)
        return;
    has_started = true;
    const int error = errno;
    leave_launchers_run();
    is_first_to_claim = !getenv(CLAIMED_VARIABLE);
    setenv(CLAIMED_VARIABLE, "1", 1);
    if (load_library(problem, sizeof problem)) {
        library->start(claim);
        process_core = library;
    } else if (batch_is_first_process() && claim()) {
        message("%s. The job runs unmeasured.", problem);
    }
    dlerror();
    errno = error;
}

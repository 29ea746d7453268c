#include "config.h"

#include "preload/programs_mpi.h"

#include "common/base/text.h"
#include "preload/process.h"

#include <dlfcn.h>
#include <string.h>

/* A function that every MPI has, and that no tool has a reason to define. */
#define SYMBOL_OF_EVERY_MPI "PMPI_Get_library_version"

enum { MPICH_COMM_WORLD = 0x44000000, MPICH_INFO_NULL = 0x1C000000, LONGEST_VERSION = 1 << 14 };

static uintptr_t mpi_init_address;

void programs_mpi_set_init_address(uintptr_t init_address)
{
    mpi_init_address = init_address;
}

/* Looks in the global scope, and then in the library that has MPI_Init: Python loads MPI in a scope of its own. */
static void *find_symbol(const char *name)
{
    Dl_info found;
    void *symbol = dlsym(RTLD_DEFAULT, name);
    void *library = NULL;
    if (!symbol && dladdr((void *)mpi_init_address, &found)) // NOLINT(performance-no-int-to-ptr)
        library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        symbol = dlsym(library, name);
        dlclose(library);
    }
    dlerror();
    return symbol;
}

bool programs_mpi_is_loaded(void)
{
    return find_symbol(SYMBOL_OF_EVERY_MPI) != NULL;
}

#define FIND(function, name) (*(void **)&(function) = find_symbol(name))

/* Every MPI 5 has this function. Without the standard's ABI, it gives the version -1. */
static bool has_standard_abi(void)
{
    int (*get_version)(int *, int *), major = 0;
    return FIND(get_version, "PMPI_Abi_get_version") && (get_version(&major, &(int){0}) != 0 || major >= 0);
}

const char *programs_mpi_version(void)
{
    static char version[LONGEST_VERSION];
    int (*get_version)(char *, int *);
    return FIND(get_version, SYMBOL_OF_EVERY_MPI) && get_version(version, &(int){0}) == 0 ? version : NULL;
}

static bool has_mpich_handles(void)
{
    const char *version = programs_mpi_version();
    /* The standard's ABI has other handles, whoever made the library. */
    return version && !has_standard_abi() && (strstr(version, "MPICH") || strstr(version, "Intel(R) MPI"));
}

static int ask_comm(const char *name, uintptr_t comm)
{
    int (*function)(uintptr_t, int *), answer = -1;
    return FIND(function, name) && function(comm, &answer) == 0 ? answer : -1;
}

int programs_mpi_rank(uintptr_t comm)
{
    return ask_comm("PMPI_Comm_rank", comm);
}

bool programs_mpi_world(int *rank, int *ranks)
{
    uintptr_t world = (uintptr_t)find_symbol("ompi_mpi_comm_world");
    if (!world && has_mpich_handles())
        world = MPICH_COMM_WORLD;
    return world && (*rank = programs_mpi_rank(world)) >= 0 && (*ranks = ask_comm("PMPI_Comm_size", world)) > 0;
}

bool programs_mpi_lacks_info_key(uintptr_t infos, int index, bool is_array, const char *key)
{
    int (*get_length)(uintptr_t, const char *, int *, int *), is_set = 1;
    uintptr_t null_info = (uintptr_t)find_symbol("ompi_mpi_info_null"), info = infos;
    // NOLINTBEGIN(performance-no-int-to-ptr): an array came as a pointer
    if (null_info && is_array) {
        info = ((const uintptr_t *)infos)[index];
    } else if (!null_info && has_mpich_handles()) {
        null_info = MPICH_INFO_NULL;
        info = is_array ? ((const uint32_t *)infos)[index] : (uint32_t)infos;
    }
    // NOLINTEND(performance-no-int-to-ptr)
    return null_info && (info == null_info || (FIND(get_length, "PMPI_Info_get_valuelen") &&
                                               get_length(info, key, &(int){0}, &is_set) == 0 && !is_set));
}

/* Handles and constants differ between MPIs, so only the very library that pm_mpi was linked with will do. */
static bool is_our_mpi(void)
{
    char names[] = MPI_LIBRARIES, *rest = names;
    const void *programs_symbol = find_symbol(SYMBOL_OF_EVERY_MPI);
    bool is_ours = false;
    for (const char *name; programs_symbol && !is_ours && (name = strsep(&rest, " "));) {
        void *loaded = *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        is_ours = loaded && dlsym(loaded, SYMBOL_OF_EVERY_MPI) == programs_symbol;
        if (loaded)
            dlclose(loaded);
    }
    return is_ours;
}

bool programs_mpi_load_library(void)
{
    static char path[PATH_MAX];
    Dl_info own;
    if (!process.library && !process.other_version[0] && is_our_mpi() && dladdr(&mpi_init_address, &own)) {
        const char *slash = strrchr(own.dli_fname, '/');
        text_format(path, sizeof path, "%.*s" LIBRARY_NAME, slash ? (int)(slash + 1 - own.dli_fname) : 0,
                    own.dli_fname);
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    dlerror();
    return process.library != NULL;
}

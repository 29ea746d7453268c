#include "preload/tool_loading.h"

#include "common/base/code.h"
#include "preload/annotated_calls.h"
#include "preload/annotations/kokkos.h"
#include "preload/annotations/nvtx.h"
#include "preload/libc_calls.h"
#include "preload/slots.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KOKKOS_VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_KOKKOS_VARIABLE "KOKKOS_PROFILE_LIBRARY" /* before Kokkos 3.7 */
#define KOKKOS_PREFIX "kokkosp_"

struct text_search {
    uintptr_t caller;
    bool is_found;
};

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static int search_callers_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct text_search *search = context;
    const ElfW(Phdr) *const end = object->dlpi_phdr + object->dlpi_phnum, *segment = object->dlpi_phdr;
    while (segment < end &&
           !(segment->p_type == PT_LOAD && search->caller - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
        segment++;
    if (segment == end)
        return 0;
    /* Constant text comes after the code, so the search goes backwards. */
    for (segment = end; !search->is_found && segment-- > object->dlpi_phdr;)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            search->is_found = memmem((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                                      KOKKOS_VARIABLE, sizeof KOKKOS_VARIABLE) != NULL;
    return 1;
}
// NOLINTEND(performance-no-int-to-ptr)

/* A Kokkos that knows the newer variable still asks for the old one first, and prints a warning if that is set. */
static bool knows_newer_variable(uintptr_t caller)
{
    struct text_search search = {.caller = caller};
    dl_iterate_phdr(search_callers_object, &search);
    return search.is_found;
}

/* An older Kokkos aborts if the command line names a tool, and the variable another. */
static bool is_tool_on_command_line(void)
{
    FILE *words = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t size = 0;
    bool is_named = !words;
    while (!is_named && getdelim(&word, &size, '\0', words) > 0)
        is_named = strstr(word, "-kokkos-tools-lib") != NULL;
    free(word);
    if (words)
        (void)fclose(words);
    return is_named;
}

static bool is_asking_for_tool(const char *variable, uintptr_t caller)
{
    if (strcmp(variable, "NVTX_INJECTION64_PATH") == 0)
        return true;
    if (strcmp(variable, KOKKOS_VARIABLE) == 0)
        return !libc_getenv(OLD_KOKKOS_VARIABLE);
    return strcmp(variable, OLD_KOKKOS_VARIABLE) == 0 && !is_tool_on_command_line() && !knows_newer_variable(caller);
}

char *tool_loading_default(const char *variable, uintptr_t caller)
{
    if (!is_asking_for_tool(variable, caller) || !annotations_are_wanted())
        return NULL;
    /* The caller may be in a library that was only just loaded. */
    slots_wrap_new();
    return (char *)code_range_of((uintptr_t)tool_loading_default).file;
}

bool tool_loading_wants(const void *library, const char *symbol)
{
    /* dlsym must see its true caller for these two handles. */
    return library != RTLD_DEFAULT && library != RTLD_NEXT && symbol &&
           (strncmp(symbol, KOKKOS_PREFIX, strlen(KOKKOS_PREFIX)) == 0 || strcmp(symbol, NVTX_ENTRY) == 0) &&
           annotations_are_wanted();
}

void *tool_loading_look_up(void *library, const char *symbol)
{
    /* A tool may load further tools in the same way. Only the first library is the one that Kokkos or NVTX loaded. */
    static void *_Atomic first_libraries[2];
    const bool is_nvtx = strcmp(symbol, NVTX_ENTRY) == 0;
    void *first = NULL, *users = dlsym(library, symbol);
    if (!atomic_compare_exchange_strong(&first_libraries[is_nvtx], &first, library) && first != library)
        return users;
    void *chosen = is_nvtx ? nvtx_stand_in_for(users) : kokkos_stand_in_for(symbol + strlen(KOKKOS_PREFIX), users);
    if (chosen)
        dlerror();
    return chosen;
}

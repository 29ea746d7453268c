#include "preload/lookup.h"

#include "base/code.h"
#include "base/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>

enum { KNOWN_CALLS = 64, EXIT_NOT_FOUND = 127 };

/* Python loads MPI and BLAS in scopes of their own, and two of its modules may each bring a BLAS. */
static _Thread_local struct known_call {
    const struct target *target;
    const void *caller;
    any_function function;
} known_calls[KNOWN_CALLS];

static any_function find_in(void *scope, const char *symbol)
{
    any_function function;
    *(void **)&function = dlsym(scope, symbol);
    const bool is_ours = code_range_of((uintptr_t)function).file == code_range_of((uintptr_t)find_in).file;
    return is_ours ? NULL : function;
}

/* The library that has it is held for good, since its address is kept. */
static any_function find_from(const char *file, const char *symbol)
{
    void *library = file && *file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const any_function function = library ? find_in(library, symbol) : NULL;
    if (library && !function)
        dlclose(library);
    return function;
}

struct nth_file {
    size_t skip;
    const char *file;
};

static int find_nth_file(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct nth_file *nth = context;
    nth->file = object->dlpi_name;
    return nth->skip-- == 0;
}

/* For a caller that does not name the library it uses, or that a tail call hides. The loader's lock is not held while
 * a file is opened. */
static any_function find_anywhere(const char *symbol)
{
    any_function function = NULL;
    for (size_t i = 0; !function; i++) {
        struct nth_file nth = {i, NULL};
        if (!dl_iterate_phdr(find_nth_file, &nth))
            break;
        function = find_from(nth.file, symbol);
    }
    return function;
}

any_function lookup_for_caller(struct target *target, const void *caller)
{
    struct known_call *known = &known_calls[(uintptr_t)caller * UINT64_C(0x9E3779B97F4A7C15) >> 58];
    if (known->target == target && known->caller == caller)
        return known->function;
    const int error = errno;
    any_function function = find_in(RTLD_NEXT, target->symbol);
    if (function)
        target->global = function;
    if (!function)
        function = find_from(code_range_of((uintptr_t)caller).file, target->symbol);
    if (!function)
        function = find_anywhere(target->symbol);
    if (!function) {
        message("the program called %s, and has loaded no library that defines it.", target->symbol);
        _exit(EXIT_NOT_FOUND);
    }
    *known = (struct known_call){target, caller, function};
    dlerror();
    errno = error;
    return function;
}

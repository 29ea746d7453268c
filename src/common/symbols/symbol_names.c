/* Undoes what C++ and Fortran compilers do to names. */
#include "common/base/loader.h"
#include "common/base/text.h"
#include "common/symbols/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The demangler is loaded when needed, so that building pm_mpi takes no C++ compiler. */
static bool demangle_cpp(const char *symbol, char *name, size_t size)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;
    void *library = demangle ? NULL : loader_load((const char *const[]){"libstdc++.so.6", NULL}, NULL);
    if (library)
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
    char *readable = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    text_copy(name, size, readable ? readable : symbol);
    free(readable);
    return true;
}

static bool demangle_module_procedure(const char *symbol, char *name, size_t size)
{
    static const struct {
        const char *before, *between, *after;
        bool module_is_first;
    } schemes[] = {
        {"__", "_MOD_", "", true}, /* GNU */
        {"", "_mp_", "_", true},   /* Intel */
        {"_QM", "P", "", true},    /* Flang */
        {"", "$", "_", false},     /* Cray */
    };
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (strncmp(symbol, schemes[i].before, strlen(schemes[i].before)) != 0)
            continue;
        const char *first = symbol + strlen(schemes[i].before), *between = strstr(first, schemes[i].between);
        const char *second = between ? between + strlen(schemes[i].between) : "";
        const int lengths[] = {between ? (int)(between - first) : 0,
                               (int)strlen(second) - (int)strlen(schemes[i].after)};
        if (lengths[0] <= 0 || lengths[1] <= 0 || strcmp(second + lengths[1], schemes[i].after) != 0)
            continue;
        if (schemes[i].module_is_first)
            text_format(name, size, "%.*s::%.*s", lengths[0], first, lengths[1], second);
        else
            text_format(name, size, "%.*s::%.*s", lengths[1], second, lengths[0], first);
        return true;
    }
    return false;
}

void symbol_make_readable(const char *symbol, char *name, size_t size)
{
    /* Drops suffixes such as .cold, .constprop.0, ._omp_fn.1 and @GLIBC_2.17. */
    char base[4096];
    text_format(base, sizeof base, "%.*s", *symbol ? 1 + (int)strcspn(symbol + 1, ".@") : 0, symbol);
    if (demangle_cpp(base, name, size) || demangle_module_procedure(base, name, size))
        return;
    const size_t length = strlen(base);
    if (length > 1 && base[length - 1] == '_' && base[length - 2] != '_')
        base[length - 1] = '\0';
    text_copy(name, size, strcmp(base, "MAIN__") == 0 ? "main program" : base);
}

#include "common/base/loader.h"

#include "common/base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

static void *load_first(const char *const *names, const char *folder, int flags)
{
    for (; *names; names++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", *names);
        void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
        if (library)
            return library;
    }
    return NULL;
}

void *loader_loaded(const char *const *names)
{
    return load_first(names, "", RTLD_NOLOAD);
}

void *loader_load(const char *const *names, const char *const *folders)
{
    void *library = loader_loaded(names);
    if (!library)
        library = load_first(names, "", 0);
    for (; !library && folders && *folders; folders++)
        library = load_first(names, *folders, 0);
    return library;
}

const char *loader_bind(void *library, const struct loader_symbol *symbols, size_t count, void *functions)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && symbols[i].required)
            return symbols[i].name;
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return NULL;
}

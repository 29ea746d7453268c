/* Libraries that are loaded at run time. They are never unloaded or shut down. */
#ifndef COMMON_BASE_LOADER_H
#define COMMON_BASE_LOADER_H

#include <stdbool.h>
#include <stddef.h>

struct loader_symbol {
    const char *name;
    size_t offset; /* of the function pointer in the caller's struct */
    bool required;
};

#define LOADER_POINTER(function) __typeof__(function) *(function);

#define LOADER_SYMBOL(type, function, required)                                                                        \
    {                                                                                                                  \
#function, offsetof(type, function), required                                                                  \
    }

/* Tries each name of a NULL-terminated list on the loader's path, then in each folder of another. */
void *loader_load(const char *const *names, const char *const *folders);

/* The first of the names that the process has loaded already. */
void *loader_loaded(const char *const *names);

/* Fills a struct of function pointers. Returns the name of a required symbol that is missing, or NULL. */
const char *loader_bind(void *library, const struct loader_symbol *symbols, size_t count, void *functions);

#endif

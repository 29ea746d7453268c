/* Loads optional libraries at run time, and finds their functions. They are never unloaded or shut down. */
#ifndef COMMON_BASE_LOADER_H
#define COMMON_BASE_LOADER_H

#include <stdbool.h>
#include <stddef.h>

struct loader_symbol {
    const char *name;
    size_t offset; /* of the function pointer in the caller's struct */
    bool required;
};

/* Declares a struct member that has a function's name, and points to a function of its type. */
#define LOADER_POINTER(function) __typeof__(function) *(function);

/* The struct loader_symbol for such a member of the struct `type`. */
#define LOADER_SYMBOL(type, function, required)                                                                        \
    {                                                                                                                  \
#function, offsetof(type, function), required                                                                  \
    }

/* Returns the dlopen handle of the first of `names` that is loaded already, or else is on the loader's path, or else is
 * in one of `folders`. Returns NULL if none is found. Both lists end with NULL, and `folders` may be NULL. */
void *loader_load(const char *const *names, const char *const *folders);

/* Returns the handle of the first of `names` that the process has loaded already, or NULL. */
void *loader_loaded(const char *const *names);

/* Fills `functions`, a struct of function pointers. A missing optional symbol gives a null pointer. Returns NULL on
 * success, or the name of the first required symbol that is missing. */
const char *loader_bind(void *library, const struct loader_symbol *symbols, size_t count, void *functions);

#endif

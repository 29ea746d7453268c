/* Reads the process's own memory at addresses that may be wrong, without a fault. Safe in a signal handler. */
#ifndef PRELOAD_SAFE_MEMORY_H
#define PRELOAD_SAFE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The pages that were found readable. Zero it before each use, since pages can be unmapped in between. */
struct safe_memory {
    uintptr_t pages[32];
};

bool safe_memory_is_readable(struct safe_memory *memory, uintptr_t address);

/* Copies at most 4096 bytes. False if any of them can't be read. */
bool safe_memory_read(struct safe_memory *memory, uintptr_t address, void *copy, size_t size);

#endif

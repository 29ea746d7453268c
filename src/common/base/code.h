/* Where a loaded program or library lies in memory. */
#ifndef COMMON_BASE_CODE_H
#define COMMON_BASE_CODE_H

#include <stdbool.h>
#include <stdint.h>

struct code_range {
    uintptr_t from, until;
    const char *file; /* as the loader names it; empty for the program */
};

/* The segment that holds an address. All zeros if there is none. */
struct code_range code_range_of(uintptr_t address);

static inline bool code_range_has(struct code_range range, const void *address)
{
    return (uintptr_t)address >= range.from && (uintptr_t)address < range.until;
}

#endif

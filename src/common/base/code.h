/* Where a loaded program or library lies in memory. */
#ifndef COMMON_BASE_CODE_H
#define COMMON_BASE_CODE_H

#include <stdbool.h>
#include <stdint.h>

struct code_range {
    uintptr_t from, until; /* `until` is exclusive */
    uint64_t offset;       /* of `from` in the file */
    const char *file;      /* as the loader names it; empty for the program */
};

/* Returns the loaded ELF segment that holds an address, or all zeros if there is none. `file` belongs to the loader. */
struct code_range code_range_of(uintptr_t address);

#endif

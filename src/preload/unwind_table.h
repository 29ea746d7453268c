/* Finds the index of a loaded file's unwind tables (.eh_frame_hdr) from its ELF headers, without the loader. */
#ifndef PRELOAD_UNWIND_TABLE_H
#define PRELOAD_UNWIND_TABLE_H

#include "preload/mappings.h"
#include "preload/safe_memory.h"

/* The entries are pairs of 32-bit offsets from the header: of a function, and of its rules. */
struct unwind_table {
    uintptr_t header, entries;
    size_t size; /* of the entries, in bytes */
};

/* `mapping` holds the instruction at `address`. False if its file has no such index. Safe in a signal handler. */
bool unwind_table_find(struct safe_memory *memory, const struct mapping *mapping, uintptr_t address,
                       struct unwind_table *table);

#endif

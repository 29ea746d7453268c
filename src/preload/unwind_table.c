#include "preload/unwind_table.h"

#include <link.h>
#include <string.h>

/* DWARF's codes for how the header's numbers are stored. Every linker writes 32-bit numbers. */
enum { UNSIGNED_32 = 0x03, SIGNED_32 = 0x0B, FROM_HEADER = 0x30, SIZE_BITS = 0x0F };

struct index_header {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    int32_t tables;
    uint32_t count;
};

/* Returns the address of the index, or 0. */
static uintptr_t find_header(struct safe_memory *memory, const struct mapping *mapping, uintptr_t address)
{
    ElfW(Ehdr) file;
    if (!safe_memory_read(memory, mapping->file_start, &file, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    const uintptr_t offset = address - mapping->from + mapping->offset;
    uintptr_t linked_address = 0, linked_header = 0; /* both as the file has them, before the loader moved it */
    for (size_t i = 0; i < file.e_phnum; i++) {
        ElfW(Phdr) segment;
        if (!safe_memory_read(memory, mapping->file_start + file.e_phoff + i * sizeof segment, &segment,
                              sizeof segment))
            return 0;
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            linked_address = segment.p_vaddr + offset - segment.p_offset;
        if (segment.p_type == PT_GNU_EH_FRAME)
            linked_header = segment.p_vaddr;
    }
    return linked_address && linked_header ? address - linked_address + linked_header : 0;
}

bool unwind_table_find(struct safe_memory *memory, const struct mapping *mapping, uintptr_t address,
                       struct unwind_table *table)
{
    struct index_header header;
    const uintptr_t start = find_header(memory, mapping, address);
    if (!safe_memory_read(memory, start, &header, sizeof header))
        return false;
    *table = (struct unwind_table){
        .header = start, .entries = start + sizeof header, .size = (size_t)header.count * 2 * sizeof(int32_t)};
    return header.version == 1 && (header.pointer_encoding & SIZE_BITS) == SIGNED_32 &&
           header.count_encoding == UNSIGNED_32 && header.entry_encoding == (FROM_HEADER | SIGNED_32);
}

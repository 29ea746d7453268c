#include "common/base/code.h"

#include <link.h>

/* A callback for dl_iterate_phdr. On entry, the `from` of the range in `context` is the address to look for. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct code_range *range = context;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        const uintptr_t from = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && range->from - from < segment->p_memsz) {
            *range = (struct code_range){
                .from = from, .until = from + segment->p_memsz, .offset = segment->p_offset, .file = object->dlpi_name};
            return 1;
        }
    }
    return 0;
}

struct code_range code_range_of(uintptr_t address)
{
    struct code_range range = {.from = address};
    return dl_iterate_phdr(find_segment, &range) ? range : (struct code_range){0};
}

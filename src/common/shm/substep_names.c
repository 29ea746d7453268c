#include "common/shm/substep_names.h"

#include "common/base/text.h"

#include <string.h>

bool substep_names_set(struct substep_names *names, int32_t substep, const char *name)
{
    uint32_t index = 0;
    while (index < names->count && names->rows[index].substep != substep)
        index++;
    if (index == MAX_SUBSTEP_NAMES || text_is_blank(name) || strlen(name) >= SUBSTEP_NAME_SIZE ||
        !text_is_printable_ascii(name))
        return false;
    names->rows[index] = (struct substep_name_row){.substep = substep};
    text_copy(names->rows[index].name, SUBSTEP_NAME_SIZE, name);
    names->count += index == names->count;
    return true;
}

void substep_names_copy(struct substep_names *to, const struct substep_names *from)
{
    memcpy(to->rows, from->rows, from->count * sizeof *from->rows);
    to->count = from->count;
}

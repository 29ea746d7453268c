#include "preload/annotations/nvtx_names.h"

#include "preload/annotations/ranges.h"

enum { MOST_STRINGS = 2048 };

static _Atomic uintptr_t domains[NVTX_DOMAINS - 1], strings[MOST_STRINGS];
static struct nvtx_name texts[MOST_STRINGS];
static _Atomic bool has_text[MOST_STRINGS];

struct nvtx_name nvtx_name_of(const char *text, const wchar_t *wide)
{
    struct nvtx_name name = {""};
    if (text)
        text_copy(name.text, sizeof name.text, text);
    for (size_t i = 0; wide && wide[i] && i + 1 < sizeof name.text; i++)
        name.text[i] = (char)((uint32_t)wide[i] <= '~' ? wide[i] : '?');
    return name;
}

/* Returns the handle's place in a hash table, or `size` if it has none. `*is_new` is set if this call added it; with
 * NULL, nothing is added. */
static size_t place_of(_Atomic uintptr_t *table, size_t size, uintptr_t handle, bool *is_new)
{
    for (size_t i = 0; handle && i < size; i++) {
        const size_t place = ((handle * UINT64_C(0x9E3779B97F4A7C15) >> 40) + i) % size;
        uintptr_t found = table[place];
        if (found == 0 && !is_new)
            break;
        if (found == 0 && (*is_new = atomic_compare_exchange_strong(&table[place], &found, handle)))
            return place;
        if (found == handle)
            return place;
    }
    return size;
}

void nvtx_names_register(uintptr_t handle, const struct nvtx_name *name)
{
    bool is_new = false;
    const size_t place = place_of(strings, MOST_STRINGS, handle, &is_new);
    if (is_new) {
        texts[place] = *name;
        has_text[place] = true;
    }
}

const char *nvtx_names_find(uintptr_t handle)
{
    const size_t place = place_of(strings, MOST_STRINGS, handle, NULL);
    return place < MOST_STRINGS && has_text[place] ? texts[place].text : NULL;
}

unsigned nvtx_domain_number(uintptr_t handle)
{
    return handle ? 1 + (unsigned)place_of(domains, COUNT_OF(domains), handle, &(bool){false}) : 0;
}

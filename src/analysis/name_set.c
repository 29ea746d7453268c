#include "analysis/name_set.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

const char *name_set_text(const struct name_set *set, uint32_t number)
{
    return set->texts.bytes + ((const uint32_t *)set->offsets.bytes)[number];
}

/* The slot that has the text, or the empty slot where it belongs. */
static uint32_t *find_slot(const struct name_set *set, const char *text)
{
    for (size_t slot = (size_t)(text_hash(1, text) >> 32);; slot++) {
        uint32_t *found = &set->slots[slot & (set->slot_count - 1)];
        if (*found == 0 || strcmp(name_set_text(set, *found - 1), text) == 0)
            return found;
    }
}

static bool grow(struct name_set *set)
{
    const size_t slot_count = set->slot_count ? 2 * set->slot_count : 64;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (uint32_t number = 0; number < set->count; number++)
        *find_slot(set, name_set_text(set, number)) = number + 1;
    return true;
}

uint32_t name_set_add(struct name_set *set, const char *text)
{
    if (2 * set->count >= set->slot_count && !grow(set))
        return NO_NAME;
    uint32_t *slot = find_slot(set, text);
    const uint32_t offset = (uint32_t)set->texts.size;
    if (*slot == 0 && set->texts.size < INT32_MAX && buffer_append(&set->texts, text, strlen(text) + 1) &&
        buffer_append(&set->offsets, &offset, sizeof offset))
        *slot = (uint32_t)++set->count;
    return *slot ? *slot - 1 : NO_NAME;
}

void name_set_free(struct name_set *set)
{
    buffer_free(&set->texts);
    buffer_free(&set->offsets);
    free(set->slots);
    *set = (struct name_set){0};
}

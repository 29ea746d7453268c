/* Keeps each different text once, and numbers the texts from 0 in the order in which they came. */
#ifndef ANALYSIS_NAME_SET_H
#define ANALYSIS_NAME_SET_H

#include "common/base/buffer.h"

#include <stdint.h>

#define NO_NAME UINT32_MAX

/* Starts as all zeros. */
struct name_set {
    struct buffer texts, offsets;
    uint32_t *slots; /* a hash table of numbers plus 1 */
    size_t count, slot_count;
};

/* Returns the text's number, which is the old `count` if the text is new. NO_NAME if memory has run out. */
uint32_t name_set_add(struct name_set *set, const char *text);

/* The result lasts until the next text is added. */
const char *name_set_text(const struct name_set *set, uint32_t number);

void name_set_free(struct name_set *set);

#endif

#include "common/shm/call_paths.h"

#include "common/base/common.h"

static uint64_t mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return (key ^ key >> 29) * UINT64_C(0xBF58476D1CE4E5B9) + 1;
}

/* Returns 0 if there is no room. */
static uint32_t append(struct call_paths *paths, const struct call_path *path)
{
    const uint32_t index = paths->count < MAX_CALL_PATHS ? ++paths->count : 0;
    if (index == 0 || index > MAX_CALL_PATHS)
        return 0;
    paths->list[index] = *path;
    return index;
}

/* An entry is complete before a slot names it. If two threads add one path at once, one entry stays unused. */
static uint32_t find_or_add(struct call_paths *paths, const struct call_path *path)
{
    uint32_t added = 0;
    for (uint64_t i = path->key >> 40;; i++) {
        _Atomic uint32_t *slot = &paths->slots[i % COUNT_OF(paths->slots)];
        uint32_t found = atomic_load_explicit(slot, memory_order_acquire);
        if (found == 0) {
            added = added ? added : append(paths, path);
            if (added == 0 || atomic_compare_exchange_strong(slot, &found, added))
                return added;
        }
        if (paths->list[found].key == path->key)
            return found;
    }
}

uint32_t call_paths_add(struct call_paths *paths, const struct stack_frame *frames, unsigned depth)
{
    struct call_path path = {0};
    uint32_t index = 0;
    while (depth-- > 0) {
        const struct stack_frame frame = frames[depth];
        const uint64_t key = mix(mix(path.key, frame.module_key), (uint64_t)frame.offset) | 1;
        path = (struct call_path){.key = key, .parent_key = path.key, .frame = frame};
        index = find_or_add(paths, &path);
        if (index == 0)
            break;
    }
    return index;
}

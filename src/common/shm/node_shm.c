#include "common/shm/node_shm.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <sched.h>
#include <string.h>

struct node_shm *node_shm_create(struct segment_address *address)
{
    struct node_shm *shm = segment_create(sizeof *shm, address);
    if (shm)
        sem_init(&shm->new_logs, true, 0);
    return shm;
}

/* After a second the lock is taken anyway, because its holder must have been killed. */
static void lock(struct node_shm *shm)
{
    for (const int64_t start = clock_now(); atomic_exchange(&shm->locked, 1) && clock_now() - start < SECOND;)
        sched_yield();
}

static void unlock(struct node_shm *shm)
{
    shm->locked = 0;
}

/* Returns the slot that holds the key, or the empty slot where it belongs. *region becomes the slot's content. */
static _Atomic uint16_t *region_slot(struct node_shm *shm, uint64_t key, unsigned *region)
{
    for (uint64_t i = key >> 32;; i++) {
        _Atomic uint16_t *slot = &shm->region_slots[i % COUNT_OF(shm->region_slots)];
        *region = atomic_load_explicit(slot, memory_order_acquire);
        if (*region == 0 || shm->regions[*region].key == key)
            return slot;
    }
}

unsigned node_shm_find_region(struct node_shm *shm, uint64_t key)
{
    unsigned region;
    region_slot(shm, key, &region);
    return region;
}

unsigned node_shm_add_region(struct node_shm *shm, const char *name, const char *variant)
{
    const uint64_t key = region_key(name, variant);
    unsigned region;
    if (shm->region_count == MAX_REGIONS)
        return node_shm_find_region(shm, key);
    lock(shm);
    _Atomic uint16_t *slot = region_slot(shm, key, &region);
    if (region == 0 && shm->region_count < MAX_REGIONS) {
        region = shm->region_count + 1;
        shm->regions[region].key = key;
        text_copy(shm->regions[region].name, REGION_NAME_SIZE, name);
        text_copy(shm->regions[region].variant, VARIANT_SIZE, variant);
        *slot = (uint16_t)region;
        shm->region_count = region;
    }
    unlock(shm);
    return region;
}

/* Like region_slot, for the path of `region` inside `parent`. */
static _Atomic uint16_t *path_slot(struct node_shm *shm, unsigned parent, unsigned region, unsigned *path)
{
    for (uint32_t i = (parent << 11 | region) * 2654435761U >> 16;; i++) {
        _Atomic uint16_t *slot = &shm->path_slots[i % COUNT_OF(shm->path_slots)];
        *path = atomic_load_explicit(slot, memory_order_acquire);
        if (*path == 0 || (shm->paths[*path].parent == parent && shm->paths[*path].region == region))
            return slot;
    }
}

unsigned node_shm_find_path(struct node_shm *shm, unsigned parent, unsigned region)
{
    unsigned path;
    path_slot(shm, parent, region, &path);
    return path;
}

unsigned node_shm_path(struct node_shm *shm, unsigned parent, unsigned region)
{
    unsigned path;
    path_slot(shm, parent, region, &path);
    if (path != 0 || shm->path_count == MAX_PATHS - 1)
        return path;
    lock(shm);
    _Atomic uint16_t *slot = path_slot(shm, parent, region, &path);
    if (path == 0 && shm->path_count < MAX_PATHS - 1) {
        path = shm->path_count + 1;
        uint64_t key = (shm->paths[parent].key * UINT64_C(0x9E3779B97F4A7C15) + 1) ^ shm->regions[region].key;
        shm->paths[path] = (struct path_entry){.key = key, .parent = (uint16_t)parent, .region = (uint16_t)region};
        *slot = (uint16_t)path;
        shm->path_count = path;
    }
    unlock(shm);
    return path;
}

unsigned node_shm_add_module(struct node_shm *shm, const char *path)
{
    const uint64_t key = text_hash(1, path) | 1;
    for (unsigned i = 1; i < MAX_MODULES && strlen(path) < MODULE_PATH_SIZE; i++) {
        struct module *module = &shm->samples.modules[i];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&module->key, &found, key)) {
            memcpy(module->path, path, strlen(path) + 1);
            module->stage = MODULE_NAMED;
            sem_post(&shm->new_logs);
        }
        if (found == 0 || found == key)
            return i;
    }
    return 0;
}

unsigned node_shm_add_log(struct node_shm *shm, const struct segment_address *address)
{
    unsigned count = 0;
    lock(shm);
    if (shm->log_count < MAX_THREAD_LOGS) {
        shm->log_addresses[shm->log_count] = *address;
        count = ++shm->log_count;
    }
    unlock(shm);
    sem_post(&shm->new_logs);
    return count;
}

#include "shm/node_shm.h"

#include "base/clock.h"
#include "base/text.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include <sys/stat.h>
#include <unistd.h>

/* Where the last run's board was, if blank memory still holds the place. */
static void *place;

static struct board *map_private(void *at)
{
    void *memory = mmap(at, sizeof(struct board), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct board *board_create(struct shared_address *address)
{
    struct board *board = shared_create(sizeof *board, place, address);
    return board ? board : map_private(place);
}

struct board *board_attach(const struct shared_address *address)
{
    struct board *board = shared_attach(sizeof *board, place, address);
    return board ? board : map_private(place);
}

void board_detach(struct board *board, bool still_referenced)
{
    if (board && (still_referenced || place))
        place = map_private(board);
    else if (board)
        munmap(board, sizeof *board);
}

/* A process that holds it for a second has been killed. */
static void lock(struct board *board)
{
    for (const int64_t start = clock_now(); atomic_exchange(&board->locked, 1) && clock_now() - start < SECOND;)
        sched_yield();
}

static void unlock(struct board *board)
{
    board->locked = 0;
}

static _Atomic uint16_t *region_slot(struct board *board, uint64_t key, unsigned *region)
{
    for (uint64_t i = key >> 32;; i++) {
        _Atomic uint16_t *slot = &board->region_slots[i % COUNT_OF(board->region_slots)];
        *region = atomic_load_explicit(slot, memory_order_acquire);
        if (*region == 0 || board->regions[*region].key == key)
            return slot;
    }
}

unsigned board_find_region(struct board *board, uint64_t key)
{
    unsigned region;
    region_slot(board, key, &region);
    return region;
}

unsigned board_add_region(struct board *board, const char *name, const char *variant)
{
    const uint64_t key = region_key(name, variant);
    unsigned region;
    if (board->region_count == MAX_REGIONS)
        return board_find_region(board, key);
    lock(board);
    _Atomic uint16_t *slot = region_slot(board, key, &region);
    if (region == 0 && board->region_count < MAX_REGIONS) {
        region = board->region_count + 1;
        board->regions[region].key = key;
        text_copy(board->regions[region].name, REGION_NAME_SIZE, name);
        text_copy(board->regions[region].variant, VARIANT_SIZE, variant);
        *slot = (uint16_t)region;
        board->region_count = region;
    }
    unlock(board);
    return region;
}

static _Atomic uint16_t *path_slot(struct board *board, unsigned parent, unsigned region, unsigned *path)
{
    for (uint32_t i = (parent << 11 | region) * 2654435761U >> 16;; i++) {
        _Atomic uint16_t *slot = &board->path_slots[i % COUNT_OF(board->path_slots)];
        *path = atomic_load_explicit(slot, memory_order_acquire);
        if (*path == 0 || (board->paths[*path].parent == parent && board->paths[*path].region == region))
            return slot;
    }
}

unsigned board_path(struct board *board, unsigned parent, unsigned region)
{
    unsigned path;
    path_slot(board, parent, region, &path);
    if (path != 0 || board->path_count == MAX_PATHS - 1)
        return path;
    lock(board);
    _Atomic uint16_t *slot = path_slot(board, parent, region, &path);
    if (path == 0 && board->path_count < MAX_PATHS - 1) {
        path = board->path_count + 1;
        uint64_t key = (board->paths[parent].key * UINT64_C(0x9E3779B97F4A7C15) + 1) ^ board->regions[region].key;
        board->paths[path] = (struct board_path){key, (uint16_t)parent, (uint16_t)region};
        *slot = (uint16_t)path;
        board->path_count = path;
    }
    unlock(board);
    return path;
}

unsigned board_add_module(struct board *board, const char *path)
{
    const uint64_t key = key_of_text(1, path) | 1;
    for (unsigned i = 1; i < MAX_MODULES && strlen(path) < MODULE_PATH_SIZE; i++) {
        struct module *module = &board->samples.modules[i];
        uint64_t found = 0;
        struct stat file;
        if (atomic_compare_exchange_strong(&module->key, &found, key)) {
            memcpy(module->path, path, strlen(path) + 1);
            module->size = stat(path, &file) == 0 ? file.st_size : -1;
            module->modified = module->size < 0 ? 0 : file.st_mtime;
        }
        if (found == 0 || found == key)
            return i;
    }
    return 0;
}

struct lane *board_take_lane(struct board *board, int node_rank)
{
    struct lane *lane = NULL;
    lock(board);
    if (board->lane_count < MAX_LANES) {
        lane = &board->lanes[board->lane_count];
        lane->owner = node_rank + 1;
        board->lane_count++;
    }
    unlock(board);
    return lane;
}

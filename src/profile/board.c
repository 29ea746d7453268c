#include "profile/board.h"

#include "base/clock.h"
#include "base/text.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

/* Where the last run's board was, if blank memory still holds the place. */
static void *place;

static struct board *map_private(void *at)
{
    void *memory = mmap(at, sizeof(struct board), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static struct board *map_shared(int id)
{
    struct shmid_ds segment;
    if (id < 0 || shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_segsz != sizeof(struct board))
        return NULL;
    void *memory = shmat(id, place, place ? SHM_REMAP : 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

/* System V memory takes no room in /dev/shm, is backed only where it is touched, and once removed goes with its last
 * user, however the job ends. Linux lets the other ranks attach it all the same. */
struct board *board_create(struct board_address *address)
{
    address->id = shmget(IPC_PRIVATE, sizeof(struct board), IPC_CREAT | SHM_NORESERVE | 0600);
    address->token = (uint64_t)clock_now() ^ (uint64_t)getpid() << 40;
    struct board *board = map_shared(address->id);
    if (address->id >= 0)
        shmctl(address->id, IPC_RMID, NULL);
    if (!board)
        return map_private(place);
    board->token = address->token;
    return board;
}

struct board *board_attach(const struct board_address *address)
{
    struct board *board = map_shared(address->id);
    return board && board->token == address->token ? board : map_private(board ? (void *)board : place);
}

void board_detach(struct board *board, bool still_referenced)
{
    if (board && (still_referenced || place))
        place = map_private(board);
    else if (board)
        munmap(board, sizeof *board);
}

static void lock(struct board *board)
{
    while (atomic_exchange(&board->locked, 1))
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

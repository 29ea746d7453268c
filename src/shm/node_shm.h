/* Memory that a node's ranks share: the names of their regions, how those nest, a lane for each thread, and
 * their samples. Entries are only ever added, so finding one takes no lock. */
#ifndef SHM_NODE_SHM_H
#define SHM_NODE_SHM_H

#include "shm/samples.h"
#include "shm/segment.h"
#include "shm/thread_log.h"

#include <stdbool.h>

enum { MAX_REGIONS = 1024, MAX_PATHS = MAX_LABELS, MAX_LANES = 1024, REGION_NAME_SIZE = 128, VARIANT_SIZE = 32 };

/* A path is a region inside the path that it was entered from. Path 0 is outside any region, and region 0 is none. */
struct board {
    uint64_t token; /* 0 if no other process has it */
    _Atomic int locked;
    _Atomic uint32_t region_count, path_count, lane_count;
    _Atomic uint16_t region_slots[2 * MAX_REGIONS], path_slots[2 * MAX_PATHS];
    struct board_region {
        uint64_t key; /* the same on every node */
        char name[REGION_NAME_SIZE], variant[VARIANT_SIZE];
    } regions[MAX_REGIONS + 1];
    struct board_path {
        uint64_t key; /* likewise; 0 for path 0 */
        uint16_t parent, region;
    } paths[MAX_PATHS];
    struct lane lanes[MAX_LANES];
    struct samples samples;
};

/* Each gives a private board if a shared one can't be had, and NULL only if there is no memory at all. */
struct board *board_create(struct shared_address *address);
struct board *board_attach(const struct shared_address *address);

static inline bool board_is_private(const struct board *board)
{
    return board->token == 0;
}

/* If threads may still hold pointers into it, blank memory takes its place. */
void board_detach(struct board *board, bool still_referenced);

static inline uint64_t key_of_text(uint64_t key, const char *text)
{
    for (; *text; text++)
        key = (key ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return (key ^ key >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
}

static inline uint64_t region_key(const char *name, const char *variant)
{
    return key_of_text(key_of_text(UINT64_C(0xCBF29CE484222325), name), variant);
}

/* These return 0 for what is not there, and for what there is no room to add. */
unsigned board_find_region(struct board *board, uint64_t key);
unsigned board_add_region(struct board *board, const char *name, const char *variant);
unsigned board_path(struct board *board, unsigned parent, unsigned region);

/* The same for a file of code. A signal handler may call it. */
unsigned board_add_module(struct board *board, const char *path);

/* NULL if all are taken. */
struct lane *board_take_lane(struct board *board, int node_rank);

#endif

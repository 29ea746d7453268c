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
struct node_shm {
    uint64_t token; /* 0 if no other process has it */
    _Atomic int locked;
    _Atomic uint32_t region_count, path_count, lane_count;
    _Atomic uint16_t region_slots[2 * MAX_REGIONS], path_slots[2 * MAX_PATHS];
    struct region_entry {
        uint64_t key; /* the same on every node */
        char name[REGION_NAME_SIZE], variant[VARIANT_SIZE];
    } regions[MAX_REGIONS + 1];
    struct path_entry {
        uint64_t key; /* likewise; 0 for path 0 */
        uint16_t parent, region;
    } paths[MAX_PATHS];
    struct lane lanes[MAX_LANES];
    struct samples samples;
};

/* Each gives a private shm if a shared one can't be had, and NULL only if there is no memory at all. */
struct node_shm *node_shm_create(struct segment_address *address);
struct node_shm *node_shm_attach(const struct segment_address *address);

static inline bool node_shm_is_private(const struct node_shm *shm)
{
    return shm->token == 0;
}

/* If threads may still hold pointers into it, blank memory takes its place. */
void node_shm_detach(struct node_shm *shm, bool still_referenced);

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
unsigned node_shm_find_region(struct node_shm *shm, uint64_t key);
unsigned node_shm_add_region(struct node_shm *shm, const char *name, const char *variant);
unsigned node_shm_path(struct node_shm *shm, unsigned parent, unsigned region);

/* The same for a file of code. A signal handler may call it. */
unsigned node_shm_add_module(struct node_shm *shm, const char *path);

/* NULL if all are taken. */
struct lane *node_shm_take_lane(struct node_shm *shm, int node_rank);

#endif

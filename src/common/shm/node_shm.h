/* Memory that a node's ranks and its agent share: the names of regions, how those nest, where each thread's log is, and
 * the samples of functions. Entries are only ever added, so finding one takes no lock. */
#ifndef COMMON_SHM_NODE_SHM_H
#define COMMON_SHM_NODE_SHM_H

#include "common/base/text.h"
#include "common/shm/label_ring.h"
#include "common/shm/samples.h"
#include "common/shm/segment.h"

#include <semaphore.h>
#include <stdbool.h>

enum { MAX_REGIONS = 1024, MAX_PATHS = MAX_LABELS, MAX_THREAD_LOGS = 1024 };

/* A path is a region inside the path that it was entered from. Path 0 is outside any region, and region 0 is none. */
struct node_shm {
    uint64_t token;
    _Atomic int locked;
    _Atomic uint32_t region_count, path_count, log_count;
    _Atomic uint16_t region_slots[2 * MAX_REGIONS], path_slots[2 * MAX_PATHS];
    struct region_entry {
        uint64_t key; /* the same on every node */
        char name[REGION_NAME_SIZE], variant[VARIANT_SIZE];
    } regions[MAX_REGIONS + 1];
    struct path_entry {
        uint64_t key; /* likewise; 0 for path 0 */
        uint16_t parent, region;
    } paths[MAX_PATHS];
    struct segment_address log_addresses[MAX_THREAD_LOGS];
    sem_t new_logs;              /* posted for the agent, also for a new module */
    _Atomic uint32_t logs_tried; /* addresses that the agent has dealt with */
    struct samples samples;
};

/* As segment_create. */
struct node_shm *node_shm_create(struct segment_address *address);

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

/* Tells the agent of a thread's log. Returns how many logs the node now has, or 0 if it has no room for this one. */
unsigned node_shm_add_log(struct node_shm *shm, const struct segment_address *address);

#endif

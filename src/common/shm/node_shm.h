/* Memory that a node's ranks and its agent share: the names of regions, how those nest, where each thread's log is, the
 * samples of functions, the names of substeps, the energy so far, and how the processes used their CPUs. Regions and
 * paths are only added, so finding one takes no lock. */
#ifndef COMMON_SHM_NODE_SHM_H
#define COMMON_SHM_NODE_SHM_H

#include "common/base/text.h"
#include "common/shm/label_ring.h"
#include "common/shm/latest_energy.h"
#include "common/shm/process_uses.h"
#include "common/shm/samples.h"
#include "common/shm/segment.h"
#include "common/shm/substep_names.h"

#include <semaphore.h>
#include <stdbool.h>

enum { MAX_REGIONS = 1024, MAX_PATHS = MAX_LABELS, MAX_THREAD_LOGS = 1024 };

/* A path is a region inside the path that it was entered from. Path 0 is outside any region, and region 0 is none. */
struct node_shm {
    uint64_t token;     /* reserved by segment.h */
    _Atomic int locked; /* a spin lock, held while a region, path or log is added */
    _Atomic uint32_t region_count, path_count, log_count;
    /* Hash tables of indexes into `regions` and `paths`. 0 is an empty slot. */
    _Atomic uint16_t region_slots[2 * MAX_REGIONS], path_slots[2 * MAX_PATHS];
    struct region_entry {
        uint64_t key; /* the same on every node */
        char name[REGION_NAME_SIZE], variant[VARIANT_SIZE];
    } regions[MAX_REGIONS + 1];
    struct path_entry {
        uint64_t key; /* the same on every node; 0 for path 0 */
        uint16_t parent, region;
    } paths[MAX_PATHS];
    struct segment_address log_addresses[MAX_THREAD_LOGS];
    sem_t new_logs;                               /* posted to wake the agent when a log or a module is added */
    _Atomic uint32_t logs_tried;                  /* how many of `log_addresses` the agent has tried to attach */
    struct substep_names substep_names;           /* only rank 0 sets these */
    struct work work;                             /* likewise, and only in a launcher's run */
    struct latest_energy node_energy, job_energy; /* the agent sets the first, and a monitor rank the second */
    struct process_uses process_uses;
    struct samples samples;
};

/* Creates and initialises the memory. Failure and ownership are as for segment_create. */
struct node_shm *node_shm_create(struct segment_address *address);

static inline uint64_t region_key(const char *name, const char *variant)
{
    return text_hash(text_hash(UINT64_C(0xCBF29CE484222325), name), variant);
}

/* These return the index of a region or path. The last two add it if it is new, and may then wait up to a second for
 * the lock. The result is 0 if the entry is not found, or if there is no room to add the entry. */
unsigned node_shm_find_region(struct node_shm *shm, uint64_t key);
unsigned node_shm_find_path(struct node_shm *shm, unsigned parent, unsigned region);
unsigned node_shm_add_region(struct node_shm *shm, const char *name, const char *variant);
unsigned node_shm_path(struct node_shm *shm, unsigned parent, unsigned region);

/* Returns the index of the program or library at `path`, which is added if it is new. Returns 0 if there is no room or
 * the path is too long. A signal handler may call this. */
unsigned node_shm_add_module(struct node_shm *shm, const char *path);

/* Tells the agent of a thread's log. Returns how many logs the node now has, or 0 if it has no room for this one. */
unsigned node_shm_add_log(struct node_shm *shm, const struct segment_address *address);

#endif

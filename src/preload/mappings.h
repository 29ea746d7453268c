/* Finds the file, and the offset in it, that an instruction's address is mapped from. It reads /proc/self/maps, because
 * it runs in a signal handler, which may not call the loader. */
#ifndef PRELOAD_MAPPINGS_H
#define PRELOAD_MAPPINGS_H

#include "common/shm/node_shm.h"

struct mapping {
    uint64_t from, until, offset;
    uint64_t file_start; /* the address of the file's first byte; 0 if that is not mapped */
    uint32_t module;
    bool is_executable;
};

/* One thread's cache of mappings. All zeros is an empty cache. */
struct mappings {
    unsigned epoch; /* the caller's, when the cache was filled */
    unsigned found; /* how many were ever added; the newest replaces the oldest */
    struct mapping known[64];
    char text[4096]; /* the buffer for reading */
};

/* Returns the mapping that holds `address`, or all zeros if there is none, and adds its module to `shm` if that is new.
 * The module is 0 if it is not known. The caller changes `epoch` to empty the cache. */
struct mapping mappings_find(struct mappings *mappings, unsigned epoch, struct node_shm *shm, uint64_t address);

/* An address's offset in the file of its mapping, or 0 if the module is not known. */
static inline int64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return mapping->module ? (int64_t)(address - mapping->from + mapping->offset) : 0;
}

#endif

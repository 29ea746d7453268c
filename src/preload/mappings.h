/* Finds the file, and the offset in it, that an instruction's address is mapped from. It reads /proc/self/maps, because
 * it runs in a signal handler, which may not call the loader. */
#ifndef PRELOAD_MAPPINGS_H
#define PRELOAD_MAPPINGS_H

#include "common/shm/node_shm.h"

struct mapping {
    uint64_t from, until, offset;
    uint32_t module;
};

/* One thread's cache of mappings. All zeros is an empty cache. */
struct mappings {
    unsigned epoch; /* the caller's, when the cache was filled */
    unsigned found; /* how many were ever added; the newest replaces the oldest */
    struct mapping known[32];
    char text[4096]; /* the buffer for reading */
};

/* Sets the sample's module and offset for `address`, and adds the module to `shm` if it is new. Both are 0 if the
 * module is not known. The caller changes `epoch` to empty the cache. */
void mappings_locate(struct mappings *mappings, unsigned epoch, struct node_shm *shm, uint64_t address,
                     struct code_sample *sample);

#endif

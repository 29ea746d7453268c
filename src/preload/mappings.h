/* Which file, and where in it, an instruction comes from. For one thread's signal handler, which may not ask the
 * loader. */
#ifndef PRELOAD_MAPPINGS_H
#define PRELOAD_MAPPINGS_H

#include "common/shm/node_shm.h"

struct mapping {
    uint64_t from, until, offset;
    uint32_t module;
};

/* All zeros is an empty one. */
struct mappings {
    unsigned epoch; /* they are forgotten when the caller's changes */
    unsigned found;
    struct mapping known[32];
    char text[4096];
};

/* Sets the sample's module and offset. */
void mappings_locate(struct mappings *mappings, unsigned epoch, struct node_shm *shm, uint64_t address,
                     struct code_sample *sample);

#endif

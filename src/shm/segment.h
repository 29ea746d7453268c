/* Memory that processes of one node share. System V memory takes no room in /dev/shm, is backed only where it is
 * touched, and goes with its last user, however the job ends. Its first eight bytes hold the token. */
#ifndef SHM_SEGMENT_H
#define SHM_SEGMENT_H

#include <stddef.h>
#include <stdint.h>

struct segment_address {
    int id;
    uint64_t token; /* on another node or in another container, the id may be somebody else's */
};

/* Unless `place` is NULL, the memory replaces what is mapped there. These give NULL on failure. */
void *segment_create(size_t size, void *place, struct segment_address *address);
void *segment_attach(size_t size, void *place, const struct segment_address *address);

#endif

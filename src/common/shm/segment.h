/* Memory that processes of one node share. It is backed only where it is touched, takes no room in /dev/shm, and goes
 * with its last user, however the job ends. Its first eight bytes are reserved for a token. */
#ifndef COMMON_SHM_SEGMENT_H
#define COMMON_SHM_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct segment_address {
    enum { SEGMENT_PRIVATE, SEGMENT_SYSTEM_V, SEGMENT_MEMFD } kind;
    int id, creator; /* a memfd is reached through its creator's descriptor */
    size_t size;
    uint64_t token; /* on another node or in another container, the id may be somebody else's */
};

/* Zeroed memory. It is private if none can be shared, and NULL only if there is none at all. */
void *segment_create(size_t size, struct segment_address *address);
void *segment_create_private(size_t size, struct segment_address *address);
void segment_destroy(void *memory, const struct segment_address *address);

/* NULL if this process can't reach it. */
void *segment_attach(const struct segment_address *address);
void segment_detach(void *memory, const struct segment_address *address);

#endif

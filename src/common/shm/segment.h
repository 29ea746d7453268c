/* A segment is memory that processes of one node share. It is backed only where it is touched, takes no room in
 * /dev/shm, and is freed with its last user, however the job ends. Its first eight bytes are reserved for a token. */
#ifndef COMMON_SHM_SEGMENT_H
#define COMMON_SHM_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What another process needs to attach a segment. Plain data, so it can be sent. */
struct segment_address {
    enum { SEGMENT_PRIVATE, SEGMENT_SYSTEM_V, SEGMENT_MEMFD } kind;
    int id, creator; /* a System V id or a memfd's descriptor, and the pid of the process that created it */
    size_t size;
    uint64_t token; /* checked on attaching: on another node or in another container, `id` may name other memory */
};

/* Creates zeroed memory and fills in its address. Falls back to private memory if none can be shared, and returns NULL
 * only if there is no memory at all. The caller frees it with segment_destroy. */
void *segment_create(size_t size, struct segment_address *address);

/* Like segment_create, but no other process can attach the memory. */
void *segment_create_private(size_t size, struct segment_address *address);

/* For the creator. `memory` may be NULL. Processes that have attached the segment keep it. */
void segment_destroy(void *memory, const struct segment_address *address);

/* Maps a segment, until segment_detach. Returns NULL if this process can't reach it. */
void *segment_attach(const struct segment_address *address);

/* `memory` may be NULL. */
void segment_detach(void *memory, const struct segment_address *address);

#endif

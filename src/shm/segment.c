#include "shm/segment.h"

#include "base/clock.h"

#include <sys/shm.h>
#include <unistd.h>

static uint64_t *map(int id, size_t size, void *place)
{
    struct shmid_ds segment;
    if (id < 0 || shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_segsz != size)
        return NULL;
    void *memory = shmat(id, place, place ? SHM_REMAP : 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

void *segment_create(size_t size, void *place, struct segment_address *address)
{
    address->id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    address->token = ((uint64_t)clock_now() ^ (uint64_t)getpid() << 40) | 1;
    uint64_t *memory = map(address->id, size, place);
    /* Linux lets others attach it all the same. */
    if (address->id >= 0)
        shmctl(address->id, IPC_RMID, NULL);
    if (memory)
        *memory = address->token;
    return memory;
}

void *segment_attach(size_t size, void *place, const struct segment_address *address)
{
    uint64_t *memory = map(address->id, size, NULL);
    const int is_right = memory && *memory == address->token;
    if (memory && (place || !is_right))
        shmdt(memory);
    return !is_right ? NULL : place ? map(address->id, size, place) : memory;
}

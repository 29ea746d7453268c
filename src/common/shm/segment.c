#include "common/shm/segment.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These bypass the C library. UCX, under MPI, hooks its calls and allocates in the hooks, which would give each thread
 * a malloc arena of 64 MB. */
#ifdef SYS_shmat
#define shmat(id, address, flags) ((void *)syscall(SYS_shmat, id, address, flags)) // NOLINT(performance-no-int-to-ptr)
#define shmdt(address) syscall(SYS_shmdt, address)
#endif

static uint64_t *attach_system_v(int id, size_t size)
{
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_segsz != size)
        return NULL;
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static uint64_t *map_file(int fd, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || (size_t)status.st_size != size)
        return NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* System V is the first choice: it needs no descriptor, and ranks in separate containers can usually share it. */
static uint64_t *create_system_v(struct segment_address *address)
{
    address->kind = SEGMENT_SYSTEM_V;
    address->id = shmget(IPC_PRIVATE, address->size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (address->id < 0)
        return NULL;
    uint64_t *memory = attach_system_v(address->id, address->size);
    /* Removed at once, so that it goes with its last user. Linux still lets other processes attach it. */
    shmctl(address->id, IPC_RMID, NULL);
    return memory;
}

static uint64_t *create_memfd(struct segment_address *address)
{
    struct rlimit limit;
    /* Passing the limit on the size of files would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || address->size > limit.rlim_cur)
        return NULL;
    address->kind = SEGMENT_MEMFD;
    address->id = memfd_create("pm_mpi", MFD_CLOEXEC);
    if (address->id < 0)
        return NULL;
    uint64_t *memory = ftruncate(address->id, (off_t)address->size) == 0 ? map_file(address->id, address->size) : NULL;
    if (!memory)
        close(address->id);
    return memory;
}

void *segment_create_private(size_t size, struct segment_address *address)
{
    *address = (struct segment_address){.kind = SEGMENT_PRIVATE, .size = size};
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *segment_create(size_t size, struct segment_address *address)
{
    *address = (struct segment_address){.creator = getpid(), .size = size};
    address->token = ((uint64_t)clock_now() ^ (uint64_t)address->creator << 40) | 1;
    uint64_t *memory = create_system_v(address);
    if (!memory)
        memory = create_memfd(address);
    if (!memory)
        return segment_create_private(size, address);
    *memory = address->token;
    return memory;
}

void segment_destroy(void *memory, const struct segment_address *address)
{
    segment_detach(memory, address);
    if (memory && address->kind == SEGMENT_MEMFD)
        close(address->id);
}

static uint64_t *attach_memfd(const struct segment_address *address)
{
    char link[64], target[sizeof "/memfd:pm_mpi"] = "";
    text_format(link, sizeof link, "/proc/%d/fd/%d", address->creator, address->id);
    /* In another container, the pid and descriptor may name any file of any process. */
    if (readlink(link, target, sizeof target - 1) < 0 || !text_after(target, "/memfd:pm_mpi"))
        return NULL;
    const int fd = open(link, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    uint64_t *memory = map_file(fd, address->size);
    close(fd);
    return memory;
}

void *segment_attach(const struct segment_address *address)
{
    if (address->kind == SEGMENT_PRIVATE)
        return NULL;
    uint64_t *memory =
        address->kind == SEGMENT_MEMFD ? attach_memfd(address) : attach_system_v(address->id, address->size);
    if (!memory || *memory == address->token)
        return memory;
    segment_detach(memory, address);
    return NULL;
}

void segment_detach(void *memory, const struct segment_address *address)
{
    if (memory && address->kind == SEGMENT_SYSTEM_V)
        shmdt(memory);
    else if (memory)
        munmap(memory, address->size);
}

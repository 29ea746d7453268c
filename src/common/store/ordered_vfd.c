#include "common/store/ordered_vfd.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Offsets of the version in a superblock, and of the level in a B-tree's node. */
enum { VERSION_FIELD = 8, LEVEL_FIELD = 5 };
enum { PAGE = 4096, LEAST_MARGIN = 2 << 20 };

struct held_write {
    uint64_t address;
    size_t size;
    int priority; /* held writes are made in rising order of this */
    unsigned char *bytes;
};

/* The driver of the update that is under way, for HDF5's callbacks. */
static struct ordered_vfd *current;
_Atomic uint64_t ordered_vfd_operations;

/* The offset of the end-of-file address in a superblock of version 0 or 1. Neither has a checksum. */
static uint64_t end_field(const struct ordered_vfd *vfd)
{
    return vfd->superblock_version == 0 ? 40 : 44;
}

static void write_now(struct ordered_vfd *vfd, const void *bytes, size_t size, uint64_t address)
{
    for (ssize_t done; !vfd->error && size > 0; size -= (size_t)done, address += (size_t)done) {
        done = pwrite(vfd->fd, bytes, size, (off_t)address);
        if (done <= 0 && !(done < 0 && errno == EINTR))
            vfd->error = done < 0 ? errno : ENOSPC;
        ordered_vfd_operations++;
        done = done < 0 ? 0 : done;
        bytes = (const char *)bytes + done;
    }
}

/* Copies into `bytes` whatever of `patch` overlaps them in the file. */
static void overlay(void *bytes, uint64_t address, size_t size, const void *patch, uint64_t patch_address,
                    size_t patch_size)
{
    const uint64_t from = address > patch_address ? address : patch_address,
                   until = min_size(address + size, patch_address + patch_size);
    if (from < until)
        memcpy((char *)bytes + (from - address), (const char *)patch + (from - patch_address), until - from);
}

/* Gives a held write its place in the order. Names come before the links to them. A B-tree's node comes before its
 * children, which may lose entries to a new sibling. Headers, which give a table its length, come after those. */
static int priority_of(H5FD_mem_t type, const unsigned char *bytes, size_t size)
{
    enum { SUPERBLOCK, NAMES, LEAVES = 300, LINKS, HEADERS, TEXTS };
    if (size > LEVEL_FIELD && memcmp(bytes, "TREE", 4) == 0)
        return LEAVES - bytes[LEVEL_FIELD];
    switch (type) {
    case H5FD_MEM_SUPER:
        return SUPERBLOCK;
    case H5FD_MEM_LHEAP:
        return NAMES;
    case H5FD_MEM_BTREE:
        return LINKS;
    case H5FD_MEM_OHDR:
        return HEADERS;
    default:
        return TEXTS;
    }
}

/* Keeps a write for the commit, and updates the held writes that it overlaps. */
static void hold(struct ordered_vfd *vfd, H5FD_mem_t type, uint64_t address, size_t size, const void *bytes)
{
    for (size_t i = 0; i < vfd->held_count; i++) {
        struct held_write *held = &vfd->held[i];
        overlay(held->bytes, held->address, held->size, bytes, address, size);
        if (held->address == address && held->size >= size)
            return;
    }
    struct held_write *list = realloc(vfd->held, (vfd->held_count + 1) * sizeof *list);
    if (list)
        vfd->held = list;
    unsigned char *copy = list ? malloc(size) : NULL;
    if (copy)
        list[vfd->held_count++] = (struct held_write){.address = address,
                                                      .size = size,
                                                      .priority = priority_of(type, bytes, size),
                                                      .bytes = memcpy(copy, bytes, size)};
    else
        vfd->error = ENOMEM;
}

/* A failure is hidden from HDF5 until the commit, because HDF5 could otherwise no longer close the file. */
static herr_t write_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                          const void *bytes)
{
    (void)file, (void)transfer;
    const bool is_rows = type == H5FD_MEM_DRAW && !(size >= 4 && memcmp(bytes, "GCOL", 4) == 0);
    if (address == 0 && size > VERSION_FIELD)
        current->superblock_version = ((const unsigned char *)bytes)[VERSION_FIELD];
    if (address == 0 || (address < current->end && !is_rows))
        hold(current, address == 0 ? H5FD_MEM_SUPER : type, address, size, bytes);
    else
        write_now(current, bytes, size, address);
    if (address + size > current->written)
        current->written = address + size;
    return 0;
}

/* HDF5 sees the file as it will be after the commit, with the true end rather than the published end. */
static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, void *bytes)
{
    (void)file, (void)type, (void)transfer;
    size_t done = 0;
    for (ssize_t got = 1; done < size && got != 0; done += (size_t)max_i64(0, got))
        if ((got = pread(current->fd, (char *)bytes + done, size - done, (off_t)(address + done))) < 0 &&
            errno != EINTR)
            return -1;
    ordered_vfd_operations++;
    memset((char *)bytes + done, 0, size - done);
    const uint64_t end = htole64(current->end);
    overlay(bytes, address, size, &end, end_field(current), sizeof end);
    for (size_t i = 0; i < current->held_count; i++)
        overlay(bytes, address, size, current->held[i].bytes, current->held[i].address, current->held[i].size);
    return 0;
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t limit)
{
    (void)name, (void)flags, (void)access, (void)limit;
    return calloc(1, sizeof(H5FD_t));
}

static herr_t close_file(H5FD_t *file)
{
    free(file);
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t type)
{
    (void)file, (void)type;
    return current->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t type, haddr_t address)
{
    (void)file, (void)type;
    current->allocated = address;
    return 0;
}

/* A kill can fall between two pages of a write, so only rows may lie across pages. HDF5 asks for a heap of texts as it
 * does for rows, and gives it whole pages. */
static haddr_t allocate(H5FD_t *file, H5FD_mem_t type, hid_t transfer, hsize_t size)
{
    (void)file, (void)transfer;
    haddr_t address = current->allocated;
    if ((type != H5FD_MEM_DRAW || size % PAGE == 0) && address % PAGE + size > PAGE)
        address = (address + PAGE - 1) / PAGE * PAGE;
    current->allocated = address + size;
    return address;
}

static haddr_t get_written(const H5FD_t *file, H5FD_mem_t type)
{
    (void)file, (void)type;
    return current->written;
}

bool ordered_vfd_is_usable(void)
{
    return h5_loaded_version() / 100 == H5_VERS_MAJOR * 100 + H5_VERS_MINOR;
}

void ordered_vfd_start(struct ordered_vfd *vfd, int fd)
{
    uint64_t end;
    *vfd = (struct ordered_vfd){.fd = fd};
    if (pread(fd, &vfd->superblock_version, 1, VERSION_FIELD) == 1 &&
        pread(fd, &end, sizeof end, (off_t)end_field(vfd)) == sizeof end)
        vfd->end = vfd->published = le64toh(end);
}

bool ordered_vfd_attach(struct ordered_vfd *vfd, hid_t access)
{
    static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 0)
        .version = H5FD_CLASS_VERSION,
        .value = 437, /* in the range that HDF5 leaves to private drivers */
#endif
        .name = "pm_mpi",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .open = open_file,
        .close = close_file,
        .alloc = allocate,
        .get_eoa = get_allocated,
        .set_eoa = set_allocated,
        .get_eof = get_written,
        .read = read_bytes,
        .write = write_bytes,
        .fl_map = H5FD_FLMAP_DICHOTOMY
    };
    current = vfd;
    vfd->allocated = 0;
    vfd->written = vfd->end;
    vfd->error = 0;

    const hid_t id = H5FDregister(&driver);
    const bool is_attached = id >= 0 && H5Pset_driver(access, id, NULL) >= 0;
    h5_close(id);
    return is_attached;
}

static void publish(struct ordered_vfd *vfd, uint64_t end)
{
    const uint64_t field = htole64(end);
    write_now(vfd, &field, sizeof field, end_field(vfd));
    if (!vfd->error)
        vfd->published = end;
}

/* Extends the file and its published end to cover the allocated space, with a margin if possible. The margin is a hole,
 * and takes no room on disk. */
static void make_room(struct ordered_vfd *vfd)
{
    const uint64_t needed = vfd->allocated, margin = LEAST_MARGIN + needed / 8;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (needed + margin / 2 <= vfd->published)
        return;
    getrlimit(RLIMIT_FSIZE, &limit);
    const uint64_t wanted = min_size(needed + margin, limit.rlim_cur);
    if (wanted >= needed && wanted > vfd->published && ftruncate(vfd->fd, (off_t)wanted) == 0)
        publish(vfd, wanted);
    else if (needed > vfd->published && ftruncate(vfd->fd, (off_t)needed) == 0)
        publish(vfd, needed);
    else if (needed > vfd->published)
        vfd->error = errno;
}

/* Within a priority, the highest address goes first. The root's header has the lowest, and says that the run is
 * complete. */
static int by_priority(const void *a, const void *b)
{
    const struct held_write *first = a, *second = b;
    return first->priority != second->priority
               ? first->priority - second->priority
               : (first->address < second->address) - (first->address > second->address);
}

int ordered_vfd_commit(struct ordered_vfd *vfd, bool is_complete)
{
    if (!is_complete && !vfd->error)
        vfd->error = EIO;
    if (!vfd->error)
        make_room(vfd);
    if (vfd->held_count > 0)
        qsort(vfd->held, vfd->held_count, sizeof *vfd->held, by_priority);
    const uint64_t field = htole64(vfd->published);
    if (!vfd->error)
        vfd->end = vfd->allocated;
    for (size_t i = 0; i < vfd->held_count; i++) {
        struct held_write *held = &vfd->held[i];
        overlay(held->bytes, held->address, held->size, &field, end_field(vfd), sizeof field);
        write_now(vfd, held->bytes, held->size, held->address);
        free(held->bytes);
    }
    free(vfd->held);
    vfd->held = NULL;
    vfd->held_count = 0;
    return vfd->error;
}

void ordered_vfd_finish(struct ordered_vfd *vfd)
{
    vfd->error = 0;
    publish(vfd, vfd->end);
    if (!vfd->error && ftruncate(vfd->fd, (off_t)vfd->end) != 0)
        vfd->error = errno;
}

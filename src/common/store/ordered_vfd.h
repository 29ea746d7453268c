/* An HDF5 virtual file driver (VFD) whose file is valid after every single write. HDF5 itself writes in the order of
 * addresses, so a kill can leave an index that points at what is not there yet. This driver writes new space first. It
 * holds back changes to metadata that can already be reached, and makes them at a commit, in an order that is always
 * safe.
 *
 * Each update is: attach, open the file, write, close the file, commit. A process can have only one update under
 * way. */
#ifndef COMMON_STORE_ORDERED_VFD_H
#define COMMON_STORE_ORDERED_VFD_H

#include "common/store/h5.h"

struct ordered_vfd {
    unsigned char superblock_version;
    int fd;
    uint64_t end;       /* the end of the space in use */
    uint64_t published; /* the end that the superblock gives: further on, so that a read in progress stays within it */

    /* These last from an attach to its commit. */
    uint64_t allocated, written; /* the ends of the space that HDF5 has allocated, and has written */
    struct held_write *held;
    size_t held_count;
    int error; /* an errno value, or 0 */
};

/* Counts the reads and writes that have returned. Any thread may read it, to see whether the disk answers. */
extern _Atomic uint64_t ordered_vfd_operations;

/* False if the loaded HDF5 is of another series than the one compiled against, since the drivers' interface differs. */
bool ordered_vfd_is_usable(void);

/* Initialises the driver for an empty file, or a file that this driver wrote. The caller keeps ownership of `fd`. */
void ordered_vfd_start(struct ordered_vfd *vfd, int fd);

/* Makes the next file that is opened with the access list go through this driver. Returns false on failure. */
bool ordered_vfd_attach(struct ordered_vfd *vfd, hid_t access);

/* Makes the held writes, once HDF5 has closed the file. Returns 0 or an errno value. If `is_complete` is false, or an
 * earlier write failed, the held writes are dropped, and the file's metadata stay as they were. */
int ordered_vfd_commit(struct ordered_vfd *vfd, bool is_complete);

/* After the last commit: truncates the file to the space in use. */
void ordered_vfd_finish(struct ordered_vfd *vfd);

#endif

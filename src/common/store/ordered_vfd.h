/* An HDF5 file driver whose file is whole after every single write. HDF5 itself writes in the order of addresses, so a
 * kill can leave an index that points at what is not there yet. Here new space is written first, and changes to what
 * a reader can reach are held back, then made in an order that is safe at each step. */
#ifndef COMMON_STORE_ORDERED_VFD_H
#define COMMON_STORE_ORDERED_VFD_H

#include "common/store/h5.h"

struct ordered_vfd {
    int fd;
    uint64_t end;       /* of what is in use */
    uint64_t published; /* the end that readers are told: further on, so that one who is reading stays within it */

    /* From one opening to its commit. */
    uint64_t allocated, written;
    struct held_write *held;
    size_t held_count;
    int error;
};

/* Reads and writes that have returned. Any thread may look, to see whether the disk answers. */
extern _Atomic uint64_t ordered_vfd_operations;

/* False if the HDF5 that is loaded has another interface for drivers than the one that was compiled against. */
bool ordered_vfd_is_usable(void);

/* For an empty file, or one that this driver wrote. */
void ordered_vfd_start(struct ordered_vfd *vfd, int fd);

/* Makes the next file that is opened with the list go through this driver. */
bool ordered_vfd_attach(struct ordered_vfd *vfd, hid_t access);

/* After that file is closed. Returns 0 or an errno value. If `is_sound` is false or there is an error, readers go on
 * seeing the file as it was. */
int ordered_vfd_commit(struct ordered_vfd *vfd, bool is_sound);

/* Gives back the room beyond the end. */
void ordered_vfd_finish(struct ordered_vfd *vfd);

#endif

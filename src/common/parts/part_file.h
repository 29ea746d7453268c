/* Writes this node's part, in the form that part_format.h describes. Every call may wait for the disk. The first
 * failure to write is kept in `error`, and no rows or tables are written after it. */
#ifndef COMMON_PARTS_PART_FILE_H
#define COMMON_PARTS_PART_FILE_H

#include "common/base/buffer.h"
#include "common/parts/part_folder.h"

/* To start, zero the struct, and set `name` and `head`. */
struct part_file {
    struct part_head head;
    char name[PART_NAME_SIZE];
    char folder[PATH_MAX]; /* empty until the part has been placed */
    int fd, marks_fd;
    int64_t seconds_end, marks_end; /* the offsets at which the next rows go */
    bool has_tables, is_remote;     /* `is_remote`: other nodes may have the file system mounted */
    int error;                      /* the first failure's errno */
};

/* Creates the part in a folder, or moves it there with all its rows but without its checkpoint. Returns 0, or an errno
 * value if the part stays where it was: EEXIST if the folder has a part of the same name. */
int part_file_place(struct part_file *part, const char *folder);

/* Appends rows, which are packed as the files have them. If `provisional` is set, the next rows overwrite the last of
 * `seconds`. */
void part_file_append(struct part_file *part, const struct buffer *seconds, bool provisional,
                      const struct buffer *marks);

/* Replaces the part's checkpoint with these pieces, atomically. */
void part_file_checkpoint(struct part_file *part, const struct buffer *tables);

/* Appends the final tables, and marks the part as done. The caller has put the closing facts in the head. The last
 * `details_size` bytes of `tables` are the pieces of ROUND_DETAILS. */
void part_file_finish(struct part_file *part, const struct buffer *tables, size_t details_size);

void part_file_close(struct part_file *part);

/* Closes the part and deletes its files. */
void part_file_remove(struct part_file *part);

/* For nodes that share no folder: the first packs a finished part into an empty buffer, and the second writes such
 * bytes as a part in `folder`. Both return false on failure. */
bool part_file_pack(const struct part_file *part, struct buffer *bytes);
bool part_file_unpack(const char *folder, const void *bytes, size_t size);

#endif

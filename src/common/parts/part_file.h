/* Writes this node's part. Every call may wait for the disk. After a failure it writes no more. */
#ifndef COMMON_PARTS_PART_FILE_H
#define COMMON_PARTS_PART_FILE_H

#include "common/base/buffer.h"
#include "common/parts/part_folder.h"

struct part_file {
    struct part_head head;
    char name[PART_NAME_SIZE];
    char folder[PATH_MAX]; /* empty until it has been placed */
    int fd, marks_fd;
    int64_t seconds_end, marks_end;
    bool has_tables, is_remote;
    int error; /* the first failure's errno */
};

/* Makes the part in a folder, or moves it there with all its rows. Its checkpoint is left behind. Returns 0, or an
 * errno value if it stays where it was: EEXIST if the folder has a part of its name. */
int part_file_place(struct part_file *part, const char *folder);

/* `seconds` and `marks` are rows as the files have them. The last second is `provisional` if it may be overwritten. */
void part_file_append(struct part_file *part, const struct buffer *seconds, bool provisional,
                      const struct buffer *marks);

void part_file_checkpoint(struct part_file *part, const struct buffer *tables);

/* The caller has put the closing facts in the head. `tables` ends with `details_size` bytes of details. */
void part_file_finish(struct part_file *part, const struct buffer *tables, size_t details_size);

void part_file_close(struct part_file *part);
void part_file_remove(struct part_file *part);

/* A finished part as one run of bytes, for a node that shares no folder with this one, and back. */
bool part_file_pack(const struct part_file *part, struct buffer *bytes);
bool part_file_unpack(const char *folder, const void *bytes, size_t size);

#endif

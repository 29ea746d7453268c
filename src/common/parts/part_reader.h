/* Reads the parts of a run, while their nodes may still be writing them. */
#ifndef COMMON_PARTS_PART_READER_H
#define COMMON_PARTS_PART_READER_H

#include "common/base/buffer.h"
#include "common/parts/part_folder.h"

struct part {
    struct listed_part file;
    int fd; /* -1 if the process has too few descriptors to keep every part open */
    struct part_facts facts;
    size_t head_size;
    int64_t seconds, marks; /* how many rows of each kind the part had when it was opened */
    struct part_row last;   /* the latest row of any kind */
};

static inline bool part_is_finished(const struct part *part)
{
    return part->facts.tables_offset > 0;
}

/* Opens a part, and counts the rows that it has now. Unless `keeps_open` is set, each later read opens the file again.
 * `file->folder` must outlive the part. Returns false if the part can't be read, is of another version, or has no sound
 * head. */
bool part_open(struct part *part, const struct listed_part *file, bool keeps_open);
void part_close(struct part *part);

/* Returns false if the head can't be read or is damaged. */
bool part_read_head(const struct part *part, struct part_head *head);

/* These read all `part->seconds` timed rows, or up to `count` marks from `first` on. They return how many rows they
 * read, stopping at the first that is incomplete. */
size_t part_read_seconds(const struct part *part, struct part_row *rows);
size_t part_read_marks(const struct part *part, int64_t first, size_t count, struct part_row *rows);

/* Replaces the content of `pieces` with the part's latest tables, or with its details. It is left empty if the part has
 * none, or they can't be read. */
void part_read_tables(const struct part *part, bool details, struct buffer *pieces);

#endif

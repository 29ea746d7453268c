/* Reads the parts of a run, while their nodes may still be writing them. */
#ifndef COMMON_PARTS_PART_READER_H
#define COMMON_PARTS_PART_READER_H

#include "common/base/buffer.h"
#include "common/parts/part_folder.h"

struct part {
    struct listed_part file;
    int fd; /* -1 if the process has too few descriptors to keep every part open */
    struct part_facts facts;
    int64_t seconds, marks; /* rows of each kind */
    struct part_row last;   /* the latest row of any kind */
};

static inline bool part_is_finished(const struct part *part)
{
    return part->facts.tables_offset > 0;
}

/* Takes the part's length as it is now. False if it is no part of this version's, or has no head yet. */
bool part_open(struct part *part, const struct listed_part *file, bool keeps_open);
void part_close(struct part *part);

bool part_read_head(const struct part *part, struct part_head *head);

/* These return how many rows were whole. */
size_t part_read_seconds(const struct part *part, struct part_row *rows);
size_t part_read_marks(const struct part *part, int64_t first, size_t count, struct part_row *rows);

/* The pieces of its latest tables, or of its details. They are empty if it has none. */
void part_read_tables(const struct part *part, bool details, struct buffer *pieces);

#endif

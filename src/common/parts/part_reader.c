#include "common/parts/part_reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_file(const struct part *part, const char *suffix)
{
    char path[PATH_MAX];
    return open(part_path(path, part->file.folder, part->file.name, suffix), O_RDONLY | O_CLOEXEC);
}

/* A part that was listed as live may have been renamed since. */
static int open_main(const struct part *part)
{
    const int fd = part->fd >= 0 ? part->fd : open_file(part, part->file.is_done ? PART_DONE : PART_LIVE);
    return fd >= 0 || part->file.is_done ? fd : open_file(part, PART_DONE);
}

static void close_unless_kept(const struct part *part, int fd)
{
    if (fd >= 0 && fd != part->fd)
        close(fd);
}

static int64_t size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : 0;
}

static size_t read_bytes(int fd, void *bytes, size_t size, int64_t offset)
{
    size_t done = 0;
    for (ssize_t got; done < size && (got = pread(fd, (char *)bytes + done, size - done, offset + (int64_t)done)) > 0;)
        done += (size_t)got;
    return done;
}

static bool is_plausible_time(double time_s)
{
    return time_s >= 0 && time_s < 1e8;
}

/* Returns how many leading rows are complete. Rows without gauges are read packed, and then spread out from the
 * last. */
static size_t read_rows(int fd, int64_t offset, size_t row_size, size_t count, struct part_row *rows)
{
    count = read_bytes(fd, rows, count * row_size, offset) / row_size;
    for (size_t i = count; row_size < sizeof *rows && i-- > 0;)
        memmove(&rows[i], (const char *)rows + i * row_size, row_size);
    size_t whole = 0;
    while (whole < count && rows[whole].tag == PART_ROW_TAG && rows[whole].end_tag == PART_ROW_TAG &&
           is_plausible_time(rows[whole].time_s) && (unsigned)rows[whole].kind < KIND_COUNT)
        whole++;
    return whole;
}

/* Counts the rows between two offsets, up to the last complete row. That row becomes `part->last` if it is later. */
static int64_t count_rows(struct part *part, int fd, int64_t from, int64_t until, size_t row_size)
{
    int64_t count = max_i64(0, until - from) / (int64_t)row_size;
    struct part_row row;
    while (count > 0 && read_rows(fd, from + (count - 1) * (int64_t)row_size, row_size, 1, &row) == 0)
        count--;
    if (count > 0 && row.time_s > part->last.time_s)
        part->last = row;
    return count;
}

/* 0 for a version that can't be read. */
static size_t head_size_of(const char *magic)
{
    if (memcmp(magic, FIRST_PART_MAGIC, strlen(FIRST_PART_MAGIC)) == 0)
        return sizeof(struct part_head) - (sizeof(struct run_attributes) - offsetof(struct run_attributes, work));
    return memcmp(magic, PART_MAGIC, strlen(PART_MAGIC)) == 0 ? sizeof(struct part_head) : 0;
}

static bool is_bool(const bool *value)
{
    return *(const unsigned char *)value <= 1;
}

/* False if the facts are damaged. Offsets are cut to the file's size, since a copy may only lack its end. */
static bool check_facts(struct part_facts *facts, int64_t size)
{
    facts->tables_offset = clamp_i64(facts->tables_offset, 0, size);
    facts->tables_size = clamp_i64(facts->tables_size, 0, size);
    facts->details_size = clamp_i64(facts->details_size, 0, size);
    return is_bool(&facts->has_gauges) && is_bool(&facts->has_functions) && is_bool(&facts->has_regions) &&
           is_bool(&facts->has_marks) && is_bool(&facts->was_cut_short) && is_plausible_time(facts->opening.time_s) &&
           is_plausible_time(facts->closing.time_s) && !(fabs(facts->since_init_s) > 1e8) &&
           memchr(facts->node.host, '\0', sizeof facts->node.host);
}

bool part_open(struct part *part, const struct listed_part *file, bool keeps_open)
{
    struct {
        char magic[sizeof PART_MAGIC - 1];
        struct part_facts facts;
    } front;
    *part = (struct part){.file = *file, .fd = -1};
    const int fd = open_main(part);
    const int64_t size = size_of(fd);
    part->head_size = read_bytes(fd, &front, sizeof front, 0) == sizeof front ? head_size_of(front.magic) : 0;
    if (part->head_size == 0 || size < (int64_t)part->head_size || !check_facts(&front.facts, size)) {
        close_unless_kept(part, fd);
        return false;
    }
    part->facts = front.facts;
    part->last = part_is_finished(part) ? front.facts.closing : front.facts.opening;
    part->seconds = count_rows(part, fd, (int64_t)part->head_size,
                               part_is_finished(part) ? front.facts.tables_offset : size, part_row_size(false));
    if (!part_is_finished(part) || front.facts.has_marks) {
        const int marks = open_file(part, PART_MARKS);
        part->marks = count_rows(part, marks, 0, size_of(marks), part_row_size(front.facts.has_gauges));
        close_unless_kept(part, marks);
    }
    part->fd = keeps_open ? fd : -1;
    close_unless_kept(part, fd);
    return true;
}

void part_close(struct part *part)
{
    if (part->fd >= 0)
        close(part->fd);
    part->fd = -1;
}

bool part_read_head(const struct part *part, struct part_head *head)
{
    const int fd = open_main(part);
    const size_t before_counters = part->head_size - (sizeof *head - offsetof(struct part_head, counters));
    table_blank_row(&attributes_table, &head->attributes);
    const bool is_read =
        read_bytes(fd, head, before_counters, 0) == before_counters &&
        read_bytes(fd, &head->counters, sizeof head->counters, (int64_t)before_counters) == sizeof head->counters;
    close_unless_kept(part, fd);
    return is_read && head->counters.count <= MAX_COUNTERS;
}

size_t part_read_seconds(const struct part *part, struct part_row *rows)
{
    const int fd = part->seconds > 0 ? open_main(part) : -1;
    const size_t count = read_rows(fd, (int64_t)part->head_size, part_row_size(false), (size_t)part->seconds, rows);
    close_unless_kept(part, fd);
    return count;
}

size_t part_read_marks(const struct part *part, int64_t first, size_t count, struct part_row *rows)
{
    const size_t row_size = part_row_size(part->facts.has_gauges);
    count = (size_t)clamp_i64(part->marks - first, 0, (int64_t)count);
    const int fd = count > 0 ? open_file(part, PART_MARKS) : -1;
    count = read_rows(fd, first * (int64_t)row_size, row_size, count, rows);
    close_unless_kept(part, fd);
    return count;
}

void part_read_tables(const struct part *part, bool details, struct buffer *pieces)
{
    const struct part_facts *facts = &part->facts;
    pieces->size = 0;
    if (details && facts->details_size == 0)
        return;
    const int fd = part_is_finished(part) ? open_main(part) : open_file(part, PART_TABLES);
    const int64_t finished_size = details ? facts->details_size : facts->tables_size;
    const int64_t size = part_is_finished(part) ? finished_size : size_of(fd);
    if (size > 0 && buffer_reserve(pieces, (size_t)size))
        pieces->size =
            read_bytes(fd, pieces->bytes, (size_t)size, facts->tables_offset + (details ? facts->tables_size : 0));
    close_unless_kept(part, fd);
}

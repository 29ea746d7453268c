#include "common/parts/part_file.h"

#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some file systems keep times only to the second. */
#define CLOCKS_DISAGREE_S 2.0

struct packed_head {
    char name[PART_NAME_SIZE];
    uint64_t main_size; /* the marks follow the main file */
};

static bool write_at(int fd, const void *bytes, size_t size, int64_t offset)
{
    for (ssize_t written; size > 0; size -= (size_t)written, offset += written) {
        if ((written = pwrite(fd, bytes, size, offset)) <= 0)
            return false;
        bytes = (const char *)bytes + written;
    }
    return true;
}

static bool read_whole(int fd, struct buffer *bytes)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !buffer_reserve(bytes, bytes->size + (size_t)status.st_size))
        return false;
    for (ssize_t got, done = 0; done < status.st_size; done += got, bytes->size += (size_t)got)
        if ((got = pread(fd, bytes->bytes + bytes->size, (size_t)(status.st_size - done), done)) <= 0)
            return false;
    return true;
}

static int create(const char *folder, const char *name, const char *suffix, int flags)
{
    char path[PATH_MAX];
    return open(part_path(path, folder, name, suffix), O_RDWR | O_CREAT | O_CLOEXEC | flags, 0666);
}

static bool rename_in(const char *folder, const char *name, const char *old_suffix, const char *new_suffix)
{
    char old[PATH_MAX], new[PATH_MAX];
    return rename(part_path(old, folder, name, old_suffix), part_path(new, folder, name, new_suffix)) == 0;
}

static bool write_file(const char *folder, const char *name, const char *suffix, const void *bytes, size_t size)
{
    const int fd = create(folder, name, suffix, O_TRUNC);
    const bool is_written = fd >= 0 && write_at(fd, bytes, size, 0);
    return fd >= 0 && close(fd) == 0 && is_written;
}

/* Readers see the old file or the new one, and never a mixture. */
static bool replace_file(const char *folder, const char *name, const char *suffix, const void *bytes, size_t size)
{
    return write_file(folder, name, ".new", bytes, size) && rename_in(folder, name, ".new", suffix);
}

static bool is_writable(const struct part_file *part)
{
    return part->folder[0] && !part->error;
}

/* Keeps errno if this is the part's first failure. */
static void check(struct part_file *part, bool has_succeeded)
{
    if (!has_succeeded && !part->error)
        part->error = errno ? errno : EIO;
}

/* Corrects the start time by the modification time of the new file `fd`. Nodes' wall clocks can be an hour apart, but
 * NFS gives every node's files the time of its server. */
static void correct_start(struct part_file *part, int fd)
{
    struct stat status;
    const double ahead_s =
        fstat(fd, &status) == 0 && status.st_mtime > 0
            ? (double)status.st_mtime + to_seconds(status.st_mtim.tv_nsec - clock_read(CLOCK_REALTIME))
            : 0;
    if (fabs(ahead_s) > CLOCKS_DISAGREE_S)
        part->head.facts.start_unix_s += ahead_s;
}

/* What can't be read is left out: another node may have removed the old folder. */
static void copy_rows(int from, int to)
{
    char bytes[1 << 16];
    for (ssize_t got, done = 0; (got = pread(from, bytes, sizeof bytes, done)) > 0; done += got)
        if (!write_at(to, bytes, (size_t)got, done))
            return;
}

int part_file_place(struct part_file *part, const char *folder)
{
    char path[PATH_MAX];
    if (access(part_path(path, folder, part->name, PART_DONE), F_OK) == 0)
        return EEXIST;
    const int fd = create(folder, part->name, PART_LIVE, O_EXCL);
    if (fd < 0)
        return errno;
    int marks_fd = -1;
    if (part->folder[0]) {
        if (part->marks_fd >= 0 && (marks_fd = create(folder, part->name, PART_MARKS, O_TRUNC)) >= 0)
            copy_rows(part->marks_fd, marks_fd);
        copy_rows(part->fd, fd);
        part_file_remove(part);
    } else {
        memcpy(part->head.magic, PART_MAGIC, sizeof part->head.magic);
        part->seconds_end = sizeof part->head;
        correct_start(part, fd);
    }
    part->fd = fd;
    part->marks_fd = marks_fd;
    part->is_remote = !part_folder_is_local(folder);
    text_copy(part->folder, sizeof part->folder, folder);
    check(part, write_at(fd, &part->head, sizeof part->head, 0) &&
                    (part->head.facts.tables_offset == 0 || rename_in(folder, part->name, PART_LIVE, PART_DONE)));
    return 0;
}

/* Without sync_file_range, NFS keeps the rows on this node for half a minute, where no other node can read them. */
static bool append(int fd, const struct buffer *rows, int64_t offset, bool is_remote)
{
    if (!write_at(fd, rows->bytes, rows->size, offset))
        return false;
    if (is_remote)
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

void part_file_append(struct part_file *part, const struct buffer *seconds, bool provisional,
                      const struct buffer *marks)
{
    if (is_writable(part) && marks->size > 0) {
        if (part->marks_fd < 0)
            part->marks_fd = create(part->folder, part->name, PART_MARKS, O_TRUNC);
        check(part, part->marks_fd >= 0 && append(part->marks_fd, marks, part->marks_end, part->is_remote));
        part->marks_end += (int64_t)marks->size;
    }
    if (is_writable(part) && seconds->size > 0) {
        check(part, append(part->fd, seconds, part->seconds_end, part->is_remote));
        part->seconds_end += (int64_t)(seconds->size - provisional * part_row_size(false));
    }
}

void part_file_checkpoint(struct part_file *part, const struct buffer *tables)
{
    if (!is_writable(part))
        return;
    check(part, replace_file(part->folder, part->name, PART_TABLES, tables->bytes, tables->size));
    part->has_tables = true;
}

void part_file_finish(struct part_file *part, const struct buffer *tables, size_t details_size)
{
    char path[PATH_MAX];
    struct part_facts *facts = &part->head.facts;
    if (!is_writable(part))
        return;
    facts->tables_offset = part->seconds_end;
    facts->tables_size = (int64_t)(tables->size - details_size);
    facts->details_size = (int64_t)details_size;
    facts->has_marks = part->marks_end > 0;
    /* Closing a copy of a descriptor makes NFS send its cached writes, before the new name says that the part is
     * done. */
    check(part, write_at(part->fd, tables->bytes, tables->size, facts->tables_offset) &&
                    (part->marks_fd < 0 || close(dup(part->marks_fd)) == 0) &&
                    write_at(part->fd, &part->head, sizeof part->head, 0) && close(dup(part->fd)) == 0);
    if (part->has_tables && !part->error)
        unlink(part_path(path, part->folder, part->name, PART_TABLES));
    check(part, !part->error && rename_in(part->folder, part->name, PART_LIVE, PART_DONE));
}

void part_file_close(struct part_file *part)
{
    if (part->folder[0] && part->fd >= 0)
        close(part->fd);
    if (part->folder[0] && part->marks_fd >= 0)
        close(part->marks_fd);
    part->fd = part->marks_fd = -1;
}

void part_file_remove(struct part_file *part)
{
    static const char *const suffixes[] = {PART_LIVE, PART_DONE, PART_TABLES, PART_MARKS, ".new"};
    char path[PATH_MAX];
    part_file_close(part);
    for (size_t i = 0; part->folder[0] && i < COUNT_OF(suffixes); i++)
        unlink(part_path(path, part->folder, part->name, suffixes[i]));
    part->folder[0] = '\0';
}

bool part_file_pack(const struct part_file *part, struct buffer *bytes)
{
    struct packed_head head = {0};
    memcpy(head.name, part->name, sizeof head.name);
    if (!is_writable(part) || !buffer_append(bytes, &head, sizeof head) || !read_whole(part->fd, bytes))
        return false;
    ((struct packed_head *)bytes->bytes)->main_size = bytes->size - sizeof head;
    return part->marks_fd < 0 || read_whole(part->marks_fd, bytes);
}

bool part_file_unpack(const char *folder, const void *bytes, size_t size)
{
    const struct packed_head *head = bytes;
    if (size < sizeof *head || head->main_size > size - sizeof *head || !memchr(head->name, '\0', sizeof head->name) ||
        strchr(head->name, '/'))
        return false;
    const char *main_file = (const char *)(head + 1);
    const size_t marks_size = size - sizeof *head - head->main_size;
    return (marks_size == 0 || write_file(folder, head->name, PART_MARKS, main_file + head->main_size, marks_size)) &&
           replace_file(folder, head->name, PART_DONE, main_file, head->main_size);
}

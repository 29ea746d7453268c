#include "preload/mappings.h"

#include "common/base/common.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *next_field(const char *text)
{
    text += strcspn(text, " -");
    return text + strspn(text, " -");
}

static uint64_t hexadecimal(const char *text)
{
    uint64_t value = 0;
    for (; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); text++)
        value = value << 4 | (uint64_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return value;
}

static bool holds(const struct mapping *mapping, uint64_t address)
{
    return address >= mapping->from && address < mapping->until;
}

/* The latest line that maps the start of a file. A file's lines are together, and in order. */
struct file_start {
    uint64_t address, inode;
};

/* Parses "from-until permissions offset device inode path". False if the line's range does not hold `address`. */
static bool parse_line(const char *line, struct file_start *start, struct node_shm *shm, uint64_t address,
                       struct mapping *mapping)
{
    const char *until = next_field(line), *permissions = until + strcspn(until, " ") + 1;
    const char *offset = next_field(permissions + sizeof "rwx" - 1), *inode = next_field(next_field(offset));
    *mapping = (struct mapping){.from = hexadecimal(line), .until = hexadecimal(until), .offset = hexadecimal(offset)};
    if (mapping->offset == 0)
        *start = (struct file_start){.address = mapping->from, .inode = hexadecimal(inode)};
    if (!holds(mapping, address))
        return false;
    const char *path = next_field(inode);
    mapping->file_start = start->inode == hexadecimal(inode) ? start->address : 0;
    mapping->module = *path ? node_shm_add_module(shm, path) : 0;
    mapping->is_executable = permissions[2] == 'x';
    return true;
}

/* Uses bare system calls, because another tool's wrappers of open and read may not be safe in a signal handler. */
static bool read_mapping(struct mappings *mappings, struct node_shm *shm, uint64_t address, struct mapping *mapping)
{
    const long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char *text = mappings->text;
    struct file_start start = {0};
    bool found = false;
    size_t held = 0;
    for (long got; fd >= 0 && !found && (got = syscall(SYS_read, fd, text + held, sizeof mappings->text - held)) > 0;) {
        char *line = text, *end = text + held + got;
        for (char *stop; !found && (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            found = parse_line(line, &start, shm, address, mapping);
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    if (fd >= 0)
        syscall(SYS_close, fd);
    return found;
}

struct mapping mappings_find(struct mappings *mappings, unsigned epoch, struct node_shm *shm, uint64_t address)
{
    if (mappings->epoch != epoch)
        mappings->found = 0;
    mappings->epoch = epoch;
    struct mapping mapping = {0};
    for (size_t i = 0; i < min_size(mappings->found, COUNT_OF(mappings->known)) && !holds(&mapping, address); i++)
        mapping = mappings->known[i];
    if (!holds(&mapping, address) && read_mapping(mappings, shm, address, &mapping))
        mappings->known[mappings->found++ % COUNT_OF(mappings->known)] = mapping;
    return holds(&mapping, address) ? mapping : (struct mapping){0};
}

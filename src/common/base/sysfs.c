#include "common/base/sysfs.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_ATTEMPTS = 5, LINE_SIZE = 96 };

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r')
        text++;
    return text;
}

static bool at_end(const char *text)
{
    return *text == '\0' || *text == '\n';
}

static bool take_number(const char **text, uint64_t *value)
{
    const char *digit = *text;
    for (*value = 0; *digit >= '0' && *digit <= '9'; digit++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *digit - '0', value))
            return false;
    bool found = digit != *text;
    *text = skip_blanks(digit);
    return found;
}

static bool take_unit(const char **text, char unit[static 4])
{
    size_t length = 0;
    for (; ((*text)[length] | 0x20) >= 'a' && ((*text)[length] | 0x20) <= 'z'; length++) {
        if (length == 3)
            return false;
        unit[length] = (*text)[length];
    }
    unit[length] = '\0';
    *text = skip_blanks(*text + length);
    return length > 0;
}

bool counter_line_parse(const char *text, struct counter_line *line)
{
    struct counter_line parsed = {0};
    text = skip_blanks(text);
    if (!take_number(&text, &parsed.value) || (!at_end(text) && !take_unit(&text, parsed.unit)))
        return false;
    if (!at_end(text)) {
        uint64_t microseconds;
        char unit[4];
        if (!take_number(&text, &microseconds) || !take_unit(&text, unit) || strcmp(unit, "us") != 0 || !at_end(text))
            return false;
        /* A stamp that can't be a time is no reason to lose the value. */
        if (microseconds < INT64_MAX / 2 / MICROSECOND)
            parsed.stamp = (int64_t)microseconds * MICROSECOND;
    }
    *line = parsed;
    return true;
}

static int reopen(struct sysfs_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file->fd < 0 ? errno : 0;
}

static int open_formatted(struct sysfs_file *file, const char *format, va_list arguments)
{
    char path[PATH_MAX];
    *file = (struct sysfs_file){.fd = -1};
    if (!text_vformat(path, sizeof path, format, arguments))
        return ENOENT;
    file->path = strdup(path);

    int error = file->path ? reopen(file) : ENOMEM;
    if (error != ENOENT && error != ENOTDIR)
        return error;
    sysfs_close(file);
    return ENOENT;
}

int sysfs_open(struct sysfs_file *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int error = open_formatted(file, format, arguments);
    va_end(arguments);
    return error;
}

void sysfs_close(struct sysfs_file *file)
{
    if (file->path && file->fd >= 0)
        close(file->fd);
    free(file->path);
    *file = (struct sysfs_file){0};
}

static int read_once(struct sysfs_file *file, char *text, size_t size)
{
    if (file->fd < 0) {
        int error = reopen(file);
        if (error)
            return error;
    }
    ssize_t length = pread(file->fd, text, size - 1, 0);
    if (length <= 0)
        return length == 0 ? EAGAIN : errno;
    text[length] = '\0';
    return 0;
}

int sysfs_read_text(struct sysfs_file *file, char *text, size_t size)
{
    text[0] = '\0';
    if (!file->path)
        return ENOENT;
    int error = read_once(file, text, size);
    for (int attempt = 1; attempt < READ_ATTEMPTS && (error == EAGAIN || error == EBUSY || error == EINTR); attempt++) {
        clock_nap(100 * MICROSECOND);
        error = read_once(file, text, size);
    }
    /* A reloaded driver makes new files under the old names. */
    if (error && file->fd >= 0) {
        close(file->fd);
        file->fd = -1;
    }
    return error;
}

static int read_line(struct sysfs_file *file, const char *unit, struct counter_line *line)
{
    char text[LINE_SIZE];
    struct counter_line parsed;
    int error = sysfs_read_text(file, text, sizeof text);
    if (error)
        return error;
    if (!counter_line_parse(text, &parsed) || (parsed.unit[0] && strcmp(parsed.unit, unit) != 0))
        return EBADMSG;
    *line = parsed;
    return 0;
}

static uint64_t checksum_of(const struct counter_line *line)
{
    return 1 + line->value + (uint64_t)line->stamp;
}

int sysfs_read_line(struct sysfs_file *file, const char *unit, struct counter_line *line)
{
    /* A site's daemon may copy root-only counters for its users. Each update then replaces the file, and the copy that
     * we have open stops changing. So a file that repeats its line is opened again if it has been unlinked. */
    struct stat status;
    int error = read_line(file, unit, line);
    const bool stale = error ? error == EBADMSG : file->last_checksum == 0 || file->last_checksum == checksum_of(line);
    if (stale && fstat(file->fd, &status) == 0 && status.st_nlink == 0 && !(error = reopen(file)))
        error = read_line(file, unit, line);
    file->last_checksum = error ? 0 : checksum_of(line);
    return error;
}

static int read_whole(char *text, size_t size, const char *format, va_list arguments)
{
    struct sysfs_file file;
    int error = open_formatted(&file, format, arguments);
    if (!error)
        error = sysfs_read_text(&file, text, size);
    sysfs_close(&file);
    if (error)
        text[0] = '\0';
    const char *trimmed = text_trim(text);
    memmove(text, trimmed, strlen(trimmed) + 1);
    return error;
}

int sysfs_text(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int error = read_whole(text, size, format, arguments);
    va_end(arguments);
    return error;
}

uint64_t sysfs_number(uint64_t otherwise, const char *format, ...)
{
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    read_whole(text, sizeof text, format, arguments);
    va_end(arguments);
    struct counter_line line;
    return counter_line_parse(text, &line) ? line.value : otherwise;
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void sysfs_find(glob_t *found, const char *folder, const char *pattern)
{
    char escaped[PATH_MAX] = "";
    for (; *folder; folder++)
        text_join(escaped, sizeof escaped, "", "%s%c", strchr("*?[{\\", *folder) ? "\\" : "", *folder);
    *found = (glob_t){0};
    if (text_join(escaped, sizeof escaped, "/", "%s", pattern) &&
        glob(escaped, GLOB_NOSORT | GLOB_BRACE, NULL, found) == 0)
        qsort(found->gl_pathv, found->gl_pathc, sizeof *found->gl_pathv, compare_paths);
}

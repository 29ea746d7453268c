#include "common/store/output_path.h"

#include "common/base/text.h"
#include "common/store/result_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ATTEMPTS = 1000, QUIET_SECONDS = 600 };

/* The lock that shows a file is being written. It is on a byte that no file reaches, so it never blocks a process that
 * reads the file, even where flock is built on such locks. */
static struct flock writers_lock(short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)1 << 62, .l_len = 1};
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct flock lock = writers_lock(F_RDLCK);
    if (fd >= 0)
        fcntl(fd, F_OFD_SETLK, &lock);
    return fd;
}

/* run.h5 becomes run.3.h5. */
static bool number_path(const char *path, unsigned number, char *numbered)
{
    const char *name = path_last_name(path);
    const char *extension = strrchr(name, '.') > name ? strrchr(name, '.') : name + strlen(name);
    return text_format(numbered, PATH_MAX, "%.*s.%u%s", (int)(extension - path), path, number, extension);
}

static bool is_taken(const char *path, unsigned number)
{
    char numbered[PATH_MAX];
    struct stat status;
    return number_path(path, number, numbered) && lstat(numbered, &status) == 0;
}

/* Creates a file with a free number, and returns its descriptor, or -1 with errno set. The number is found by
 * bisection, since a job array can leave thousands of files. */
static int create_numbered(const char *path, char *numbered)
{
    unsigned taken = 0, vacant = 1;
    for (; vacant < 1U << 30 && is_taken(path, vacant); vacant *= 2)
        taken = vacant;
    while (vacant - taken > 1) {
        const unsigned middle = (taken + vacant) / 2;
        if (is_taken(path, middle))
            taken = middle;
        else
            vacant = middle;
    }
    int fd = -1;
    errno = EEXIST;
    for (unsigned number = vacant; fd < 0 && errno == EEXIST && number < vacant + ATTEMPTS; number++) {
        errno = ENAMETOOLONG;
        fd = number_path(path, number, numbered) ? create(numbered) : -1;
    }
    return fd;
}

/* Some file systems have no locks, and on others they hold only within a node. So a recent, incomplete result may be in
 * use, unless locks work and this node wrote it. */
static bool may_be_written_without_lock(const char *path, const struct stat *status, bool locks_work)
{
    char problem[256], host[HOST_SIZE] = "";
    struct result_reader *reader =
        time(NULL) - status->st_mtime < QUIET_SECONDS ? result_reader_open(path, problem, sizeof problem) : NULL;
    struct node_row first_node;
    gethostname(host, sizeof host - 1);
    bool may_be_written =
        reader && !result_reader_attributes(reader)->complete &&
        !(locks_work && result_reader_read(reader, &nodes_table, 0, 1, &first_node) && !strcmp(first_node.host, host));
    result_reader_close(reader);
    return may_be_written;
}

static bool is_being_written(const char *path, const struct stat *status)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return true; /* a file that we can't inspect is not ours to move */
    struct flock lock = writers_lock(F_WRLCK);
    bool locks_work = fcntl(fd, F_OFD_GETLK, &lock) == 0;
    close(fd);
    return (locks_work && lock.l_type != F_UNLCK) || may_be_written_without_lock(path, status, locks_work);
}

static bool move_aside(const char *path, char *kept)
{
    int placeholder = create_numbered(path, kept);
    bool moved = placeholder >= 0 && rename(path, kept) == 0;
    if (placeholder >= 0 && !moved)
        unlink(kept);
    if (placeholder >= 0)
        close(placeholder);
    if (!moved)
        kept[0] = '\0';
    return moved;
}

/* Replaces `path` by its target, so that a link, say to scratch space, stays a link even if the target is missing. */
static void follow_links(char *path)
{
    char target[PATH_MAX];
    ssize_t length;
    for (int links = 0; links < 8 && (length = readlink(path, target, sizeof target - 1)) > 0; links++) {
        target[length] = '\0';
        char *name = target[0] != '/' && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        text_copy(name, PATH_MAX - (size_t)(name - path), target);
    }
}

int output_path_take(struct output_path *output, const char *wanted)
{
    char path[PATH_MAX];
    struct stat status;
    text_copy(path, sizeof path, wanted);
    follow_links(path);
    *output = (struct output_path){.fd = create(path)};
    text_copy(output->path, sizeof output->path, path);
    if (output->fd >= 0 || errno != EEXIST)
        return output->fd >= 0 ? 0 : errno;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
    if (exists && !is_being_written(path, &status) && move_aside(path, output->kept))
        output->fd = create(path);
    if (output->fd < 0)
        output->fd = create_numbered(path, output->path);
    return output->fd >= 0 ? 0 : errno;
}

bool output_path_is_in_use(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && is_being_written(path, &status);
}

int output_path_resume(struct output_path *output, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || is_being_written(path, &status))
        return EBUSY;
    *output = (struct output_path){.fd = open(path, O_RDWR | O_CLOEXEC)};
    text_copy(output->path, sizeof output->path, path);
    return output->fd >= 0 ? 0 : errno;
}

void output_path_follow_rename(struct output_path *output)
{
    char link[32], path[PATH_MAX];
    text_format(link, sizeof link, "/proc/self/fd/%d", output->fd);
    if (realpath(link, path))
        text_copy(output->path, sizeof output->path, path);
}

void output_path_undo(struct output_path *output)
{
    output_path_follow_rename(output);
    if (!output->kept[0] || rename(output->kept, output->path) != 0)
        unlink(output->path);
}

void output_path_release(struct output_path *output)
{
    close(output->fd);
    output->fd = -1;
}

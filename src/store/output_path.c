#include "store/output_path.h"

#include "base/text.h"
#include "store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATTEMPTS = 1000, QUIET_SECONDS = 600 };

/* A shared lock on a byte that no file reaches: it gets in the way of no reader, even where flock is built on it. */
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
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *extension = strrchr(name, '.') > name ? strrchr(name, '.') : name + strlen(name);
    return text_format(numbered, PATH_MAX, "%.*s.%u%s", (int)(extension - path), path, number, extension);
}

static bool is_taken(const char *path, unsigned number)
{
    char numbered[PATH_MAX];
    struct stat status;
    return number_path(path, number, numbered) && lstat(numbered, &status) == 0;
}

/* By bisection, since a job array can leave thousands. */
static int create_numbered(const char *path, char *numbered)
{
    unsigned taken = 0, vacant = 1;
    for (; vacant < 1U << 30 && is_taken(path, vacant); vacant *= 2)
        taken = vacant;
    while (vacant - taken > 1)
        *(is_taken(path, (taken + vacant) / 2) ? &taken : &vacant) = (taken + vacant) / 2;
    int fd = -1;
    errno = EEXIST;
    for (unsigned number = vacant; fd < 0 && errno == EEXIST && number < vacant + ATTEMPTS; number++) {
        errno = ENAMETOOLONG;
        fd = number_path(path, number, numbered) ? create(numbered) : -1;
    }
    return fd;
}

/* Some file systems have no locks, and on others they hold only within a node. */
static bool may_be_written_unseen(const char *path, const struct stat *status, bool locks_work)
{
    char problem[256], host[HOST_SIZE] = "";
    struct reader *reader =
        time(NULL) - status->st_mtime < QUIET_SECONDS ? reader_open(path, problem, sizeof problem) : NULL;
    struct node_row first_node;
    gethostname(host, sizeof host - 1);
    bool unseen =
        reader && !reader_attributes(reader)->complete &&
        !(locks_work && reader_read(reader, &nodes_table, 0, 1, &first_node) && !strcmp(first_node.host, host));
    reader_close(reader);
    return unseen;
}

static bool is_being_written(const char *path, const struct stat *status)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return true; /* not ours to judge, or to move */
    struct flock lock = writers_lock(F_WRLCK);
    bool locks_work = fcntl(fd, F_OFD_GETLK, &lock) == 0;
    close(fd);
    return (locks_work && lock.l_type != F_UNLCK) || may_be_written_unseen(path, status, locks_work);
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

/* A link, to scratch space say, stays a link, whether or not its target exists yet. */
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

int claim_take(struct claim *claim, const char *wanted)
{
    char path[PATH_MAX];
    struct stat status;
    text_copy(path, sizeof path, wanted);
    follow_links(path);
    *claim = (struct claim){.fd = create(path)};
    text_copy(claim->path, sizeof claim->path, path);
    if (claim->fd >= 0 || errno != EEXIST)
        return claim->fd >= 0 ? 0 : errno;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
    if (exists && !is_being_written(path, &status) && move_aside(path, claim->kept))
        claim->fd = create(path);
    if (claim->fd < 0)
        claim->fd = create_numbered(path, claim->path);
    return claim->fd >= 0 ? 0 : errno;
}

int claim_resume(struct claim *claim, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || is_being_written(path, &status))
        return EBUSY;
    *claim = (struct claim){.fd = open(path, O_RDWR | O_CLOEXEC)};
    text_copy(claim->path, sizeof claim->path, path);
    return claim->fd >= 0 ? 0 : errno;
}

void claim_update_path(struct claim *claim)
{
    char link[32], path[PATH_MAX];
    text_format(link, sizeof link, "/proc/self/fd/%d", claim->fd);
    if (realpath(link, path))
        text_copy(claim->path, sizeof claim->path, path);
}

void claim_undo(struct claim *claim)
{
    claim_update_path(claim);
    if (!claim->kept[0] || rename(claim->kept, claim->path) != 0)
        unlink(claim->path);
}

void claim_release(struct claim *claim)
{
    /* A forked child shares the lock, and closing alone would leave it held. */
    struct flock lock = writers_lock(F_UNLCK);
    fcntl(claim->fd, F_OFD_SETLK, &lock);
    close(claim->fd);
    claim->fd = -1;
}

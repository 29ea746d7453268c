/* A disk that logs every change to a result file in $DISK_LOG, has no locks, and has a quota of $DISK_QUOTA bytes.
 * A record is an offset, a size and the bytes; or -1 and a new length. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_result(int fd)
{
    char link[32], path[4096] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".h5");
}

static void note(int64_t offset, int64_t size, const void *bytes)
{
    FILE *log = getenv("DISK_LOG") ? fopen(getenv("DISK_LOG"), "a") : NULL;
    if (!log)
        return;
    (void)fwrite((int64_t[]){offset, size}, sizeof(int64_t), 2, log);
    if (bytes)
        (void)fwrite(bytes, 1, (size_t)size, log);
    (void)fclose(log);
}

static int fail(int error)
{
    errno = error;
    return -1;
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    const char *quota = getenv("DISK_QUOTA");
    if (is_result(fd) && quota && offset + (off_t)size > strtol(quota, NULL, 10))
        return fail(EDQUOT);
    if (is_result(fd))
        note(offset, (int64_t)size, bytes);
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int ftruncate(int fd, off_t length)
{
    if (is_result(fd))
        note(-1, length, NULL);
    return (int)syscall(SYS_ftruncate, fd, length);
}

int flock(int fd, int operation)
{
    return is_result(fd) ? fail(ENOLCK) : (int)syscall(SYS_flock, fd, operation);
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if ((command == F_OFD_SETLK || command == F_OFD_GETLK) && is_result(fd))
        return fail(ENOLCK);
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

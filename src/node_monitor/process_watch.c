#include "node_monitor/process_watch.h"

#include "common/base/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A process that has ended stays as a zombie until its parent waits for it. A main thread that ends before the other
 * threads also shows as a zombie, so the threads are counted. */
static bool is_alive_by_proc(pid_t pid)
{
    enum { THREADS_FIELD = 18 };
    char line[1024];
    if (sysfs_text(line, sizeof line, "/proc/%d/stat", pid) != 0)
        return getpgid(pid) >= 0;
    const char *field = strrchr(line, ')');
    if (!field || field[2] != 'Z')
        return true;
    for (int i = 0; field && i < THREADS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) > 1;
}

bool process_watch_is_alive(struct process_watch *watch, pid_t pid)
{
    if (pid != watch->pid) {
        if (watch->end.fd >= 0)
            close(watch->end.fd);
        *watch = (struct process_watch){.pid = pid, .end = {.fd = -1, .events = POLLIN}};
#ifdef SYS_pidfd_open
        watch->end.fd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        poll(&watch->end, 1, 0);
#endif
    }
    if (watch->end.fd < 0)
        return pid == 0 || is_alive_by_proc(pid);
    return watch->end.revents == 0;
}

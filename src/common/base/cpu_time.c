#include "common/base/cpu_time.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PROCESSES = 4096 };

/* Adds up `count` numbers of clock ticks, after skipping some fields. */
static double sum_ticks(const char *fields, int skipped, int count)
{
    double ticks = 0;
    for (int i = 0; i < skipped + count; i++) {
        fields = strchr(fields, ' ');
        if (!fields)
            return NAN;
        fields += strspn(fields, " ");
        ticks += i < skipped ? 0 : (double)strtoull(fields, NULL, 10);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

/* The process's user and system time, and those of the children that it has waited for. */
static double own_and_waited_time(pid_t pid)
{
    enum { FIELDS_BEFORE_TIMES = 11, TIMES = 4 };
    char line[1024];
    const char *name_end = sysfs_text(line, sizeof line, "/proc/%d/stat", pid) == 0 ? strrchr(line, ')') : NULL;
    return name_end ? sum_ticks(name_end, FIELDS_BEFORE_TIMES, TIMES) : NAN;
}

/* The file is usually empty, which sysfs_text would take for busy, and wait. */
static void read_children(const char *thread_folder, char *text, size_t size)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/children", thread_folder);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    text[fd < 0 ? 0 : max_i64(0, read(fd, text, size - 1))] = '\0';
    if (fd >= 0)
        close(fd);
}

/* Appends the children of each of the process's threads. Returns the new count. */
static size_t list_children(pid_t pid, pid_t *list, size_t count)
{
    char folder[32], children[4096];
    glob_t threads;
    text_format(folder, sizeof folder, "/proc/%d/task", pid);
    sysfs_find(&threads, folder, "*");
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        read_children(threads.gl_pathv[i], children, sizeof children);
        long child;
        for (char *rest = children; count < MOST_PROCESSES && (child = strtol(rest, &rest, 10)) > 0;)
            list[count++] = (pid_t)child;
    }
    globfree(&threads);
    return count;
}

double cpu_time_of_process(pid_t pid)
{
    pid_t list[MOST_PROCESSES];
    double seconds = own_and_waited_time(pid);
    size_t count = isnan(seconds) ? 0 : list_children(pid, list, 0);
    for (size_t i = 0; i < count; i++) {
        seconds = add_measured(seconds, own_and_waited_time(list[i]));
        count = list_children(list[i], list, count);
    }
    return seconds;
}

/* Time in interrupts is left out, because it belongs to no process. */
double cpu_time_of_machine(const char *sysfs_root)
{
    enum { USER_NICE_AND_SYSTEM = 3 };
    char line[256];
    if (sysfs_text(line, sizeof line, "%s/../proc/stat", sysfs_root) != 0)
        sysfs_text(line, sizeof line, "/proc/stat");
    return text_after(line, "cpu ") ? sum_ticks(line, 0, USER_NICE_AND_SYSTEM) : NAN;
}

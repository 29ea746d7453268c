#include "preload/instructions.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The program may have closed the descriptor, and opened a file of its own with that number. */
static bool is_still_ours(const struct instructions *counter)
{
    uint64_t id = 0;
    return counter->fd >= 0 && syscall(SYS_ioctl, counter->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id;
}

void instructions_open(struct instructions *counter, pid_t thread)
{
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_HW_INSTRUCTIONS,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    *counter =
        (struct instructions){.fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)};
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    /* Half of the descriptors are left to the program. */
    if (counter->fd >= 0 &&
        ((rlim_t)counter->fd > files.rlim_cur / 2 || ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id) != 0)) {
        close(counter->fd);
        counter->fd = -1;
    }
}

void instructions_close(struct instructions *counter)
{
    if (is_still_ours(counter))
        close(counter->fd);
    counter->fd = -1;
}

float instructions_take(struct instructions *counter)
{
    const struct instruction_reading last = counter->last, *now = &counter->last;
    if (!is_still_ours(counter) || syscall(SYS_read, counter->fd, &counter->last, sizeof last) != sizeof last)
        return NAN;
    /* While the kernel multiplexes this counter with the program's own, some instructions go uncounted. */
    return now->time_enabled - last.time_enabled == now->time_running - last.time_running
               ? (float)(now->count - last.count)
               : NAN;
}

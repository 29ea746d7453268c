#include "rank/own_use.h"

#include "common/base/clock.h"
#include "common/base/sysfs.h"
#include "rank/own_cost.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* A thread is busy if it ran, or was ready to, for this share of the run. */
#define BUSY_SHARE 0.1

/* A script starts many short processes, which would fill the node's list. */
#define LEAST_CPU_TIME_S 0.1

static struct {
    pid_t process; /* 0 unless the run is under way */
    struct region_options options;
    bool sees_waits;
    double open_s;
    struct process_use at_begin;
} run;

/* The kernel's schedstat starts with the nanoseconds for which a thread has run, and for which it has waited for a CPU.
 */
static void add_thread(struct process_use *use, const char *thread)
{
    char text[96], *rest;
    if (sysfs_text(text, sizeof text, "/proc/self/task/%s/schedstat", thread) != 0)
        return;
    const double running_s = to_seconds(strtoll(text, &rest, 10)), queued_s = to_seconds(strtoll(rest, NULL, 10));
    use->ready_s = add_measured(use->ready_s, running_s + queued_s);
    cpu_set_t cpus;
    if (running_s + queued_s > BUSY_SHARE * use->time_s &&
        sched_getaffinity((pid_t)strtol(thread, NULL, 10), sizeof cpus, &cpus) == 0) {
        CPU_OR(&use->cpus, &use->cpus, &cpus);
        use->queued_share = fmax(use->queued_share, queued_s / (running_s + queued_s));
    }
}

static struct process_use use_so_far(void)
{
    struct process_use use = {.time_s = to_seconds(clock_now() - run.options.begin),
                              .cpu_time_s = own_cpu_time_s(),
                              .ready_s = NAN,
                              .queued_share = NAN};
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *thread; threads && (thread = readdir(threads));)
        if (thread->d_name[0] != '.')
            add_thread(&use, thread->d_name);
    if (threads)
        closedir(threads);
    return use;
}

void own_use_begin(const struct region_options *options, bool sees_waits)
{
    run.process = getpid();
    run.options = *options;
    run.sees_waits = sees_waits;
    run.at_begin = use_so_far();
    run.open_s = NAN;
    own_cost_take();
}

void own_use_note_open(int64_t length)
{
    run.open_s = to_seconds(length);
}

void own_use_end(bool has_mpi)
{
    if (run.process != getpid() || (!has_mpi && own_cpu_time_s() < LEAST_CPU_TIME_S))
        return;
    struct process_use use = use_so_far();
    use.rank = has_mpi ? run.options.rank : -1;
    use.thread = regions_own_thread();
    use.sees_waits = has_mpi && run.sees_waits;
    use.open_s = run.open_s;
    use.in_calls_s = to_seconds(own_cost_take());
    use.cpu_time_s -= run.at_begin.cpu_time_s;
    /* Threads that have ended since are only in the earlier sum. */
    use.ready_s = use.ready_s < run.at_begin.ready_s ? 0 : use.ready_s - run.at_begin.ready_s;
    process_uses_add(&run.options.shm->process_uses, &use);
    own_use_cancel();
}

void own_use_cancel(void)
{
    run.process = 0;
}

#include "cli/calibrate/switched_load.h"

#include "cli/shared/command.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/thread.h"

#include <sched.h>
#include <stdlib.h>

/* Time for hundreds of threads to start. */
#define LEAD_TIME (100 * MILLISECOND)

/* A longer gap between two of a thread's clock readings means that the thread was not running. */
#define LONGEST_PAUSE (500 * MICROSECOND)

enum { MOST_CPUS = 8 * CPU_SETSIZE, SUMS = 16 };

struct running_time {
    int64_t from, until;
};

struct load_thread {
    const struct switched_load *load;
    pthread_t thread;
    size_t cpu;
    struct buffer times; /* of struct running_time */
    double result;       /* so that the compiler keeps the work */
};

int64_t switched_load_time_of(const struct switched_load *load, size_t plan_switch)
{
    return load->start + llround(load->plan->switch_s[plan_switch] * 1e9);
}

/* A few microseconds of arithmetic. Independent sums keep more of a core busy than one would. */
static void work(double *sums)
{
    for (int i = 0; i < 500; i++)
        for (int sum = 0; sum < SUMS; sum++)
            sums[sum] = sums[sum] * -0.9999 + sum;
}

static void run_until(struct load_thread *thread, int64_t end)
{
    double sums[SUMS] = {thread->result};
    struct running_time time = {.from = clock_now()};
    for (time.until = time.from; time.until < end;) {
        work(sums);
        const int64_t now = clock_now();
        if (now - time.until > LONGEST_PAUSE) {
            buffer_append(&thread->times, &time, sizeof time);
            time.from = now;
        }
        time.until = now;
    }
    buffer_append(&thread->times, &time, sizeof time);
    for (int sum = 0; sum < SUMS; sum++)
        thread->result += sums[sum] / SUMS;
}

static void *follow_plan(void *argument)
{
    struct load_thread *thread = argument;
    /* Each thread is pinned. Threads that wake together would otherwise queue for one CPU until the kernel spreads
     * them. */
    cpu_set_t own[MOST_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S(thread->cpu, sizeof own, own);
    sched_setaffinity(0, sizeof own, own);
    for (size_t i = 0; i + 1 < thread->load->plan->count; i += 2) {
        clock_sleep_until(switched_load_time_of(thread->load, i));
        run_until(thread, switched_load_time_of(thread->load, i + 1));
    }
    return NULL;
}

bool switched_load_start(struct switched_load *load, const struct load_plan *plan)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    *load = (struct switched_load){.plan = plan,
                                   .start = clock_now() + LEAD_TIME,
                                   .threads =
                                       allocate((size_t)CPU_COUNT_S(sizeof allowed, allowed), sizeof *load->threads)};
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
            continue;
        struct load_thread *thread = &load->threads[load->count];
        *thread = (struct load_thread){.load = load, .cpu = cpu};
        load->count += thread_start(&thread->thread, "load", follow_plan, thread);
    }
    if (load->count == 0)
        free(load->threads);
    return load->count > 0;
}

void switched_load_finish(struct switched_load *load, struct load_history *history)
{
    for (struct load_thread *thread = load->threads; thread < load->threads + load->count; thread++) {
        thread_join(thread->thread);
        const struct running_time *times = (const struct running_time *)thread->times.bytes;
        for (size_t i = 0; i < thread->times.size / sizeof *times; i++)
            load_history_add(history, to_seconds(times[i].from - load->start), to_seconds(times[i].until - load->start),
                             1.0 / load->count);
        buffer_free(&thread->times);
    }
    free(load->threads);
}

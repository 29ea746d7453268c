/* Hardware that counts one instruction for each nanosecond that a thread runs. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

enum { MAX_DESCRIPTORS = 1024 };

static long (*real_syscall)(long, ...);
static bool is_counter[MAX_DESCRIPTORS];

/* The kernel's task clock also runs while a virtual machine's host has the core. No instruction is counted then. */
static void leave_out_stolen_time(uint64_t *count)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    *count = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

long syscall(long number, ...)
{
    void *words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    struct perf_event_attr *event = words[0];
    const bool counts_instructions = number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE &&
                                     event->config == PERF_COUNT_HW_INSTRUCTIONS;
    if (counts_instructions) {
        event->type = PERF_TYPE_SOFTWARE;
        event->config = PERF_COUNT_SW_TASK_CLOCK;
    }
    if (!real_syscall)
        *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    const long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (counts_instructions && result >= 0 && result < MAX_DESCRIPTORS)
        is_counter[result] = true;
    const unsigned descriptor = (unsigned)(uintptr_t)words[0];
    if (number == SYS_read && result > 0 && descriptor < MAX_DESCRIPTORS && is_counter[descriptor])
        leave_out_stolen_time(words[1]);
    return result;
}

/* Hardware that counts one instruction for each nanosecond of a thread's time. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

static long (*real_syscall)(long, ...);

long syscall(long number, ...)
{
    void *words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    struct perf_event_attr *event = words[0];
    if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE &&
        event->config == PERF_COUNT_HW_INSTRUCTIONS) {
        event->type = PERF_TYPE_SOFTWARE;
        event->config = PERF_COUNT_SW_TASK_CLOCK;
    }
    if (!real_syscall)
        *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

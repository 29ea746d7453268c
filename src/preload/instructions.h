/* Counts the instructions that a thread runs in user mode, where the hardware and the kernel allow an ordinary user
 * to. */
#ifndef PRELOAD_INSTRUCTIONS_H
#define PRELOAD_INSTRUCTIONS_H

#include <stdint.h>
#include <sys/types.h>

struct instructions {
    int fd;      /* -1 if they are not counted */
    uint64_t id; /* the kernel's id of the event, which shows whether `fd` is still ours */
    struct instruction_reading {
        uint64_t count, time_enabled, time_running;
    } last;
};

/* `thread` is a kernel thread id. If opening fails, the counter gives NaN, and may still be closed. */
void instructions_open(struct instructions *counter, pid_t thread);
void instructions_close(struct instructions *counter);

/* The instructions since the last call, or NaN if not all were counted. Safe in a signal handler. */
float instructions_take(struct instructions *counter);

#endif

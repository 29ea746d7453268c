/* A thread's count of instructions, where the hardware and the kernel give one to an ordinary user. */
#ifndef PRELOAD_INSTRUCTIONS_H
#define PRELOAD_INSTRUCTIONS_H

#include <stdint.h>
#include <sys/types.h>

struct instructions {
    int fd; /* -1 if they are not counted */
    uint64_t id;
    struct instruction_reading {
        uint64_t count, time_enabled, time_running;
    } last;
};

void instructions_open(struct instructions *counter, pid_t thread);
void instructions_close(struct instructions *counter);

/* Since the last call, or NaN. A signal handler may call it. */
float instructions_take(struct instructions *counter);

#endif

/* Holds up its samples in two ways: by long system calls, and by blocking signals. Prints the CPU time of each. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static double

enum { ROUNDS = 5, MOST_BYTES = 1 << 29 };

static char bytes[MOST_BYTES];

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Makes its calls longer until they take 70 ms. */
FUNCTION in_kernel(void)
{
    const double start = cpu_seconds();
    size_t size = 1 << 20;
    for (int round = 0; round < ROUNDS;) {
        const double before = cpu_seconds();
        if (syscall(SYS_getrandom, bytes, size, 0) <= 0)
            exit(EXIT_FAILURE);
        if (cpu_seconds() - before < 0.07 && 2 * size <= MOST_BYTES)
            size += size / 2;
        else
            round++;
    }
    return cpu_seconds() - start;
}

FUNCTION with_signals_blocked(void)
{
    const double start = cpu_seconds();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (cpu_seconds() < start + 0.3)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cpu_seconds() - start;
}

int main(void)
{
    printf("in_kernel %f\n", in_kernel());
    printf("with_signals_blocked %f\n", with_signals_blocked());
    return EXIT_SUCCESS;
}

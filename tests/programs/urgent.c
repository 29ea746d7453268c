/* Begins to take SIGURG after MPI_Init, in the way that its argument names, and counts those that it did not send. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

static _Atomic int received;
static sigset_t urgent;
static volatile double sink;

static inline __attribute__((always_inline)) void work(double step)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 100000; i++)
            sink += step;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 200000000);
}

__attribute__((noinline)) void work_before(void)
{
    work(1);
}

__attribute__((noinline)) void work_after(void)
{
    work(2);
}

static void count(int signal)
{
    (void)signal;
    received++;
}

static void *work_and_wait(void *stray)
{
    const struct timespec no_time = {0};
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    for (int round = 0; round < 2; round++) {
        work(3);
        while (sigtimedwait(&urgent, NULL, &no_time) == SIGURG)
            ++*(int *)stray;
    }
    (void)raise(SIGURG);
    received += sigtimedwait(&urgent, NULL, &no_time) == SIGURG;
    return NULL;
}

static void read_signals(int fd)
{
    struct signalfd_siginfo info;
    while (fd >= 0 && read(fd, &info, sizeof info) > 0)
        received++;
}

int main(int argc, char **argv)
{
    struct sigaction before;
    pthread_t waiter = 0;
    int fd = -1, stray = 0;
    MPI_Init(&argc, &argv);
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    work_before();
    sigaction(SIGURG, NULL, &before);
    if (!strcmp(argv[1], "sigaction")) {
        sigaction(SIGURG, &(struct sigaction){.sa_handler = count}, &before);
    } else if (!strcmp(argv[1], "signalfd")) {
        pthread_sigmask(SIG_BLOCK, &urgent, NULL);
        work(4);
        fd = signalfd(-1, &urgent, SFD_NONBLOCK);
    } else if (!strcmp(argv[1], "sigwait")) {
        pthread_create(&waiter, NULL, work_and_wait, &stray);
    } else {
        before.sa_handler = signal(SIGURG, strcmp(argv[1], "signal") == 0 ? count : SIG_DFL);
    }
    work_after();
    if (!strcmp(argv[1], "sigwait")) {
        pthread_join(waiter, NULL);
    } else {
        read_signals(fd);
        stray = received;
        (void)raise(SIGURG);
        read_signals(fd);
        received -= stray;
    }
    printf("urgent was_default %d stray %d own %d\n", before.sa_handler == SIG_DFL, stray, received);
    return MPI_Finalize();
}

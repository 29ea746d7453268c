/* An application that checks what the library leaves of its signals, threads and resources.
 *
 *     guest single|multiple CYCLES
 */
#include <dirent.h>
#include <malloc.h>
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static _Thread_local int is_own_thread;
static volatile sig_atomic_t alarms, strays;
static _Atomic int is_done;

static void count_alarm(int signal)
{
    (void)signal;
    alarms++;
    strays += !is_own_thread;
}

static long entries_in(const char *path)
{
    long count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static long lines_in(const char *path)
{
    long count = 0;
    FILE *file = fopen(path, "r");
    for (int letter; (letter = fgetc(file)) != EOF;)
        count += letter == '\n';
    (void)fclose(file);
    return count;
}

/* Both MPIs give out the lowest free handle, so the last of several shows any that were kept. */
static long next_communicator(void)
{
    MPI_Comm comms[16];
    long last = 0;
    for (int i = 0; i < 16; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        last = MPI_Comm_c2f(comms[i]) > last || i == 0 ? MPI_Comm_c2f(comms[i]) : last;
    }
    for (int i = 0; i < 16; i++)
        MPI_Comm_free(&comms[i]);
    return last;
}

static void show_resources(void)
{
    const long communicator = next_communicator();
    const struct mallinfo2 heap = mallinfo2();
    printf("resources %ld %ld %ld %ld %zu\n", entries_in("/proc/self/fd"), entries_in("/proc/self/task"), communicator,
           lines_in("/proc/self/maps"), heap.uordblks + heap.hblkhd);
}

static void *talk(void *comm)
{
    is_own_thread = 1;
    for (int done = 0; !done; usleep(200)) {
        done = is_done;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MIN, *(MPI_Comm *)comm);
    }
    return NULL;
}

static int cycle(int marks)
{
    int status = pm_mpi_open("guest.h5");
    for (int step = 1; step <= marks; step++) {
        status |= pm_mpi_region_begin("step");
        usleep(marks > 1 ? 1000 : 0);
        status |= pm_mpi_region_end("step") | pm_mpi_monitor(step, 1);
    }
    return status | pm_mpi_close();
}

int main(int argc, char **argv)
{
    const int has_threads = strcmp(argv[1], "multiple") == 0;
    const long cycles = strtol(argv[2], NULL, 10);
    int level, rank, status = 0;
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    /* MPI's own threads are not what is tested. */
    pthread_sigmask(SIG_BLOCK, &alarm_only, NULL);
    MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    pthread_t talker;
    if (has_threads)
        pthread_create(&talker, NULL, talk, &own);
    is_own_thread = 1;
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    struct sigaction action = {.sa_handler = count_alarm};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, cycles == 1 ? 3000 : 0}}, NULL);
    for (long i = 1; i <= cycles; i++) {
        status |= cycle(cycles == 1 ? 1500 : 1);
        if (rank == 0 && i < cycles)
            unlink("guest.h5");
        if (cycles > 1 && (i == cycles / 10 || i == cycles))
            show_resources();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, NULL, &action);
    is_done = 1;
    if (has_threads)
        pthread_join(talker, NULL);
    printf("guest %d %d %d %d\n", status, action.sa_handler == count_alarm, strays, alarms > 100);
    return MPI_Finalize();
}

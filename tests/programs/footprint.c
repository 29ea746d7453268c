/* Says what a run does to its process: threads, children, address space and libraries. It needs no HDF5 of its own.
 *
 *     footprint [subreaper]
 */
#include <dirent.h>
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { THREADS = 8 };

static volatile sig_atomic_t child_signals;
static pthread_barrier_t stage;

static void count_signal(int signal)
{
    (void)signal;
    child_signals++;
}

static long count_threads(void)
{
    long count = 0;
    DIR *folder = opendir("/proc/self/task");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static long kilobytes_of(const char *name)
{
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, name, strlen(name)) == 0)
            kilobytes = strtol(line + strlen(name), NULL, 10);
    (void)fclose(status);
    return kilobytes;
}

static void show_libraries(void)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "r-xp") && strstr(line, ".so"))
            printf("library %s", strrchr(line, '/') + 1);
    (void)fclose(maps);
}

/* It never calls malloc, so it has no arena unless the library makes one. */
static void *work_in_regions(void *unused)
{
    pthread_barrier_wait(&stage);
    pm_mpi_region_begin("worker");
    pm_mpi_region_end("worker");
    pthread_barrier_wait(&stage);
    pthread_barrier_wait(&stage);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    MPI_Init(&argc, &argv);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count_signal}, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, argc > 1);
    pthread_barrier_init(&stage, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work_in_regions, NULL);
    const long threads_before = count_threads(), kilobytes_before = kilobytes_of("VmSize:");

    int status = pm_mpi_open(NULL);
    pthread_barrier_wait(&stage);
    for (int step = 0; step < 2000000; step++)
        status |= pm_mpi_monitor(step, 1);
    pthread_barrier_wait(&stage);
    const long more_threads = count_threads() - threads_before,
               more_kilobytes = kilobytes_of("VmSize:") - kilobytes_before;
    const int has_child = waitpid(-1, NULL, WNOHANG | (int)__WALL) >= 0;
    show_libraries();
    status |= pm_mpi_close();

    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    printf("footprint %d %ld %d %d %d %ld\n", status, more_threads, has_child, child_signals, is_subreaper,
           more_kilobytes);
    (void)fflush(stdout);
    pthread_barrier_wait(&stage);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}

/* A program that has things of its own which the library could disturb.
 *
 *     neighbour pinned    prints the CPUs that each OpenMP thread may use
 *     neighbour amd_smi   starts AMD SMI during a run, and shuts it down
 *     neighbour talker    prints from a thread all through open and close
 */
#include <dlfcn.h>
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Atomic int is_done;

static void show_cpus(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int thread = 0; thread < 2; thread++) {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
#pragma omp ordered
        printf("thread %d %d %d\n", thread, CPU_COUNT(&cpus), sched_getcpu());
    }
}

static void use_amd_smi(void)
{
    unsigned (*start)(uint64_t), (*shut_down)(void);
    void *library = dlopen("libamd_smi.so", RTLD_NOW);
    *(void **)&start = dlsym(library, "amdsmi_init");
    *(void **)&shut_down = dlsym(library, "amdsmi_shut_down");
    const unsigned status = start(2);
    usleep(200000);
    printf("amd_smi %u %u\n", status, shut_down());
    sleep(2);
}

static void *talk(void *unused)
{
    int line = 0;
    for (; !is_done; usleep(1000))
        dprintf(STDOUT_FILENO, "line %d\n", line++);
    dprintf(STDOUT_FILENO, "lines %d\n", line);
    return unused;
}

int main(int argc, char **argv)
{
    const int talks = strcmp(argv[1], "talker") == 0;
    pthread_t talker;
    MPI_Init(&argc, &argv);
    if (talks)
        pthread_create(&talker, NULL, talk, NULL);
    pm_mpi_open(NULL);
    if (talks)
        sleep(2);
    else if (strcmp(argv[1], "pinned") == 0)
        show_cpus();
    else
        use_amd_smi();
    pm_mpi_close();
    is_done = 1;
    if (talks)
        pthread_join(talker, NULL);
    return MPI_Finalize();
}

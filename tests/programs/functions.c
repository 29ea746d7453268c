/* Three functions of known power, which it logs for the harness's Logged curve, and a nap. The second is in the
 * library that this file also makes, and runs on OpenMP's threads.
 *
 *     functions ROUNDS LIBRARY...
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static inline double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double cpu_s(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* It prints the share of the time for which the thread really ran. A virtual machine's host may take the rest. */
static inline __attribute__((always_inline)) void spin(const char *name, double seconds)
{
    const double start = now_s(), start_cpu = cpu_s();
    while (now_s() < start + seconds)
        for (volatile int i = 0; i < 50000; i++)
            continue;
    printf("%s %f\n", name, (cpu_s() - start_cpu) / (now_s() - start));
}

#ifdef LIBRARY_FUNCTION
void LIBRARY_FUNCTION(double seconds)
{
#pragma omp parallel num_threads(2)
    spin("threads", seconds);
}

void (*const entry)(double) = LIBRARY_FUNCTION;
#else
__attribute__((noinline)) static void hot(void)
{
    spin("hot", 0.4);
}

__attribute__((noinline)) static void cool(void)
{
    spin("cool", 0.5);
}

static void note(FILE *log, double level, int phase)
{
    (void)fprintf(log, "%.7f %g %d\n", now_s(), level, phase);
    (void)fflush(log);
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    FILE *log = fopen(host, "w");
    if (!log)
        return EXIT_FAILURE;
    for (long round = 0; round < strtol(argv[1], NULL, 10); round++) {
        note(log, 1.6, 1);
        hot();
        note(log, 0.6, 3);
        cool();
        note(log, 1.1, 2);
        void *library = dlopen(argv[2 + round % (argc - 2)], RTLD_NOW);
        (*(void (**)(double))dlsym(library, "entry"))(0.3);
        dlclose(library);
        note(log, 0.3, 4);
        printf("nap %d\n", usleep(300000));
    }
    note(log, 0.3, 0);
    (void)fclose(log);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return EXIT_SUCCESS;
}
#endif

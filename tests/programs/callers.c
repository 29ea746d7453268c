/* One function that two others call, at power levels that it logs for the harness's Logged curve. With MPI, rank 0
 * works and the others wait for it in two places. Last, it multiplies matrices.
 *
 *     callers ROUNDS MILLISECONDS [MATRIX_SECONDS]
 */
#include "power_levels.h"

#include <cblas.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define FUNCTION __attribute__((noinline)) static void

static int rank;

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

FUNCTION kernel(double seconds)
{
    const double end = seconds_on(CLOCK_MONOTONIC) + seconds;
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
    while (rank == 0 && seconds_on(CLOCK_MONOTONIC) < end)
        for (volatile int i = 0; i < 50000; i++) /* the busiest line */
            continue;
}

FUNCTION dear(double seconds)
{
    log_level(5, 1);
    kernel(seconds);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD); /* the dear barrier */
#endif
    log_level(2, 2);
}

FUNCTION cheap(double seconds)
{
    kernel(seconds);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    log_level(2, 3);
}

FUNCTION multiply(double seconds)
{
    enum { N = 300 };
    static double a[N * N], b[N * N], c[N * N];
    for (const double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    /* Only the time for which the thread had a core is a function's. */
    double dear_s = 0, cheap_s = 0;
    for (long round = 0; round < strtol(argv[1], NULL, 10); round++) {
        const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        dear(strtod(argv[2], NULL) * (0.0008 + 0.0004 * drand48()));
        const double middle = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        cheap(strtod(argv[2], NULL) * (0.0008 + 0.0004 * drand48()));
        dear_s += middle - start;
        cheap_s += seconds_on(CLOCK_THREAD_CPUTIME_ID) - middle;
    }
    printf("running %f %f\n", dear_s, cheap_s);
    multiply(argc > 3 ? strtod(argv[3], NULL) : 0);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return EXIT_SUCCESS;
}

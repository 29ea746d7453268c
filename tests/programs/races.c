/* Threads that call the library at awkward moments.
 *
 *     races regions   threads begin and end regions without pause, while runs are opened and closed
 *     races marks     threads all make marks at once
 */
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, RUNS = 12, MARKS = 200000 };

static _Atomic int is_done;
static _Atomic long made, refused, other;

static void *loop_over_regions(void *unused)
{
    while (!is_done) {
        pm_mpi_region_begin("outer");
        pm_mpi_region_begin("inner");
        pm_mpi_region_end("inner");
        pm_mpi_region_end("outer");
    }
    return unused;
}

static void *make_marks(void *unused)
{
    for (int step = 0; step < MARKS; step++) {
        const int status = pm_mpi_monitor(step, 1);
        made += status == PM_MPI_OK;
        refused += status == PM_MPI_CONCURRENT_CALL;
        other += status != PM_MPI_OK && status != PM_MPI_CONCURRENT_CALL;
    }
    return unused;
}

int main(int argc, char **argv)
{
    const int has_regions = strcmp(argv[1], "regions") == 0;
    pthread_t threads[THREADS];
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    int status = pm_mpi_open(NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, has_regions ? loop_over_regions : make_marks, NULL);
    for (int run = 1; has_regions && run <= RUNS; run++) {
        usleep(50000);
        status |= pm_mpi_close();
        if (run < RUNS)
            status |= pm_mpi_open(NULL);
    }
    is_done = 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (!has_regions)
        status |= pm_mpi_close();
    printf("races %d %ld %ld %ld\n", status, made, refused, other);
    return MPI_Finalize();
}

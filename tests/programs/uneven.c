/* Steps of work and MPI_Allreduce, in which each rank's work takes the milliseconds given for it. A rank that is given
 * 0 goes straight to the end. The work is a sleep, or with SPIN set a loop on OpenMP's threads.
 *
 *     uneven EXIT_STATUS STEPS MILLISECONDS...
 */
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_PM_MPI
#include <pm_mpi_lib.h>
#else
#define pm_mpi_open(path) (void)0
#define pm_mpi_region_begin(name) (void)0
#define pm_mpi_region_end(name) (void)0
#endif

static void work(double milliseconds)
{
    const double end = omp_get_wtime() + milliseconds / 1000;
    if (!getenv("SPIN")) {
        usleep((useconds_t)(1000 * milliseconds));
        return;
    }
#pragma omp parallel
    while (omp_get_wtime() < end)
        continue;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm workers;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double milliseconds = 3 + rank < argc ? strtod(argv[3 + rank], NULL) : 0;
    MPI_Comm_split(MPI_COMM_WORLD, milliseconds > 0, rank, &workers);
    pm_mpi_open(NULL);
    for (long step = 0; milliseconds > 0 && step < strtol(argv[2], NULL, 10); step++) {
        pm_mpi_region_begin("forces");
        work(milliseconds);
        pm_mpi_region_end("forces");
        pm_mpi_region_begin("halo");
        MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, MPI_SUM, workers);
        pm_mpi_region_end("halo");
    }
    MPI_Finalize();
    /* Rank 0 fails first. Once another rank has failed, Open MPI may not let it leave MPI_Finalize. */
    const int status = (int)strtol(argv[1], NULL, 10);
    if (status != 0 && rank > 0)
        sleep(2);
    return status;
}

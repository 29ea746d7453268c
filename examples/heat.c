/* Heat flowing along a rod, with a mark after each of a step's two phases.
 *
 *     mpicc heat.c $(pkg-config --cflags --libs pmmpi) -o heat && mpirun -n 2 ./heat
 */
#include <mpi.h>
#include <pm_mpi_lib.h>
#include <stdio.h>

enum { CELLS = 500000, SWEEPS = 20, STEPS = 100 };
enum { SUBSTEP_DIFFUSE = 1, SUBSTEP_SUM = 2 };

static double heat[CELLS + 2]; /* with a copy of each neighbour's end cell */

static void diffuse(int left, int right)
{
    MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 0, &heat[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    double before = heat[0];
    for (int i = 1; i <= CELLS; i++) {
        double here = heat[i];
        heat[i] += 0.25 * (before - 2 * here + heat[i + 1]);
        before = here;
    }
}

static double total_heat(void)
{
    double sum = 0;
    for (int i = 1; i <= CELLS; i++)
        sum += heat[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i <= CELLS; i++)
        heat[i] = 1 + i % 2;

    double sum = 0;
    pm_mpi_open("heat.h5");
    for (int step = 1; step <= STEPS; step++) {
        for (int sweep = 0; sweep < SWEEPS; sweep++)
            diffuse((rank + ranks - 1) % ranks, (rank + 1) % ranks);
        pm_mpi_monitor(step, SUBSTEP_DIFFUSE);
        sum = total_heat();
        pm_mpi_monitor(step, SUBSTEP_SUM);
    }
    pm_mpi_close();

    if (rank == 0)
        printf("mean heat after %d steps: %.6f\n", STEPS, sum / CELLS / ranks);
    MPI_Finalize();
    return 0;
}

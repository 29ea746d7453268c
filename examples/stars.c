/* A cluster of stars that attract each other. This is the program of docs/tutorial.md. It makes no call to pm_mpi,
 * because the tutorial's reader adds those calls.
 *
 *     mpicc -O2 -g stars.c -lm -o stars && mpirun -n 2 ./stars
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { STARS = 4800, STEPS = 5, AXES = 3 };

#define TIME_STEP 0.01
/* This is added to each squared distance, so that the force between two close stars stays finite. */
#define SOFTENING 0.01
#define NEIGHBOUR_DISTANCE 0.1

/* Every rank has all the positions. It updates only the stars from `first` up to, but not including, `end`. */
static double position[STARS][AXES], velocity[STARS][AXES];
static int first, end;

static double squared_distance(int i, int j)
{
    double x = position[j][0] - position[i][0];
    double y = position[j][1] - position[i][1];
    double z = position[j][2] - position[i][2];
    return x * x + y * y + z * z;
}

/* The functions of a step are never inlined, so that `pm-mpi run --functions` can name them. */
__attribute__((noinline)) static void apply_gravity(void)
{
    for (int i = first; i < end; i++) {
        for (int j = 0; j < STARS; j++) {
            double r2 = squared_distance(i, j) + SOFTENING;
            double pull = TIME_STEP / STARS / pow(r2, 1.5);
            for (int axis = 0; axis < AXES; axis++)
                velocity[i][axis] += pull * (position[j][axis] - position[i][axis]);
        }
    }
}

/* Each rank clears the positions of the other ranks' stars, so a sum over the ranks gives every new position. */
__attribute__((noinline)) static void move_stars(void)
{
    for (int i = 0; i < STARS; i++)
        for (int axis = 0; axis < AXES; axis++)
            position[i][axis] = i >= first && i < end ? position[i][axis] + TIME_STEP * velocity[i][axis] : 0;
    MPI_Allreduce(MPI_IN_PLACE, position, STARS * AXES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

__attribute__((noinline)) static long count_neighbours(void)
{
    long count = 0;
    for (int i = first; i < end; i++)
        for (int j = 0; j < STARS; j++)
            count += j != i && squared_distance(i, j) < NEIGHBOUR_DISTANCE * NEIGHBOUR_DISTANCE;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    first = STARS * rank / ranks;
    end = STARS * (rank + 1) / ranks;
    for (int i = 0; i < STARS; i++)
        for (int axis = 0; axis < AXES; axis++)
            position[i][axis] = sin(sqrt(axis + 2.0) * i * i);

    long neighbours = 0;
    for (int step = 1; step <= STEPS; step++) {
        apply_gravity();
        move_stars();
        neighbours = count_neighbours();
    }

    if (rank == 0)
        printf("a star has %.4f neighbours on average\n", (double)neighbours / STARS);
    MPI_Finalize();
    return 0;
}

/* Profiles two ways to transpose a matrix, and then lets the profile choose between them.
 *
 *     mpicc -O2 choose.c $(pkg-config --cflags --libs pmmpi) -o choose
 *     PM_MPI_IDLE=2s mpirun -n 1 ./choose
 *     pm-mpi export --format epeec -o profile.json choose.h5
 *     mpirun -n 1 ./choose profile.json
 */
#include <mpi.h>
#include <pm_mpi_lib.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 2048, BLOCK = 16, CALLS = 30 };

static double from[SIZE][SIZE], to[SIZE][SIZE];

static void transpose_in_blocks_of(int block)
{
    for (int top = 0; top < SIZE; top += block)
        for (int left = 0; left < SIZE; left += block)
            for (int row = top; row < top + block; row++)
                for (int column = left; column < left + block; column++)
                    to[column][row] = from[row][column];
}

static void transpose(const char *variant)
{
    pm_mpi_region_begin_variant("transpose", variant);
    transpose_in_blocks_of(strcmp(variant, "blocked") == 0 ? BLOCK : SIZE);
    pm_mpi_region_end("transpose");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < SIZE * SIZE; i++)
        from[i / SIZE][i % SIZE] = to[i / SIZE][i % SIZE] = i;

    const char *variant = "plain";
    pm_mpi_profile *profile = NULL;
    if (argc > 1 && pm_mpi_profile_load(argv[1], &profile) == PM_MPI_OK) {
        const int status = pm_mpi_profile_choose(profile, "transpose", PM_MPI_LEAST_ENERGY, NULL, &variant);
        if (status == PM_MPI_OK || status == PM_MPI_UNSURE_CHOICE)
            printf("chose %s\n", variant);
        if (status == PM_MPI_UNSURE_CHOICE)
            printf("the meter could not tell the variants apart\n");
    }

    pm_mpi_open(profile ? "chosen.h5" : "choose.h5");
    for (int call = 0; call < CALLS; call++) {
        transpose(variant);
        if (!profile)
            transpose("blocked");
    }
    pm_mpi_close();

    pm_mpi_profile_free(profile);
    MPI_Finalize();
    return to[1][0] != from[0][1];
}

/* Times a region's begin and end beside a clock read. Rank 0 prints JSON.
 *
 *     regions PAIRS
 */
#include <pm_mpi_lib.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long pairs = strtol(argv[1], NULL, 10), before_kb = peak_kilobytes();

    pm_mpi_open("regions.h5");

    const double clock_s = clock_read_s();

    static const char *const names[] = {"compute_forces", "integrate", "exchange_halo", "build_neighbour_list"};
    const double start = seconds_of(CLOCK_MONOTONIC);
    for (long i = 0; i < pairs; i++) {
        pm_mpi_region_begin(names[i % 4]);
        pm_mpi_region_end(names[i % 4]);
    }
    const double pair_s = (seconds_of(CLOCK_MONOTONIC) - start) / (double)(pairs + 1);

    pm_mpi_close();
    printf("{\"clock_s\": %g, \"pair_s\": %g,  \"extra_kb\": %ld}\n", clock_s, pair_s, peak_kilobytes() - before_kb);
    return MPI_Finalize();
}

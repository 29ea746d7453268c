/* The cost of the cheapest blocking MPI call, in a program that is not linked with pm_mpi.
 *
 *     calls COUNT
 */
#include "measure.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long count = strtol(argv[1], NULL, 10);
    const double start = seconds_of(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++)
        MPI_Barrier(MPI_COMM_SELF);
    const double call_s = (seconds_of(CLOCK_MONOTONIC) - start) / (double)count;
    MPI_Finalize();
    printf("{\"call_s\": %g, \"clock_s\": %g, \"peak_kb\": %ld}\n", call_s, clock_read_s(), peak_kilobytes());
    return EXIT_SUCCESS;
}

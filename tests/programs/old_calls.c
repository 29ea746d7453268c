/* Calls of both of pm_mpi_lib's generations and of its siblings, as their users wrote them. It is also valid C++. */
#include <mpi.h>

#include "papi_mpi_lib.h"
#include "pat_mpi_lib.h"
#include "pm_mpi_lib.h"

int main(void)
{
    char name[] = "third.h5";
    pm_counter_e counter = PM_COUNTER_ENERGY;
    int failed = counter != 2 || PM_NCOUNTERS != 15 || PM_MPI_VERSION_MAJOR < 7;
    MPI_Init(0, 0);

    pm_mpi_open(name);
    pm_mpi_monitor(5000000000, 2);
    pm_mpi_close();

    pm_mpi_initialise("sixth.h5");
    failed |= pm_mpi_record(1, 1, 1, 1) | pm_mpi_record(1, 2, 1, 0) | pm_mpi_record(1, 3, 0, 1);
    pm_mpi_finalise();

    failed |= pat_mpi_open("pat1.h5") || pat_mpi_monitor(1, 1) || pat_mpi_close();
    failed |= pat_mpi_initialise("pat.h5") || pat_mpi_reset(1) || pat_mpi_record(1, 1, 1, 0) || pat_mpi_finalise();
    failed |= papi_mpi_initialise("papi.h5") || papi_mpi_reset(0) || papi_mpi_record(1, 1, 0, 0) || papi_mpi_finalise();

    MPI_Finalize();
    return failed;
}

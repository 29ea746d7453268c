/* The public calls of pat_mpi_lib.h and papi_mpi_lib.h. They differ from pm_mpi's in the variables that they read. */
#include "library/api/session.h"
#include "rank/caller_state.h"

#include <papi_mpi_lib.h>
#include <pat_mpi_lib.h>

PUBLIC int pat_mpi_initialise(const char *path)
{
    return session_open(MPI_COMM_WORLD, path, API_PAT, __func__);
}

PUBLIC int pat_mpi_reset(int initial_sync)
{
    return session_reset(initial_sync, __func__);
}

PUBLIC int pat_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec)
{
    return session_record(step, substep, initial_sync, initial_rec, __func__);
}

PUBLIC int pat_mpi_finalise(void)
{
    return session_close(__func__);
}

PUBLIC int pat_mpi_open(const char *path)
{
    return session_open(MPI_COMM_WORLD, path, API_PAT, __func__);
}

PUBLIC int pat_mpi_monitor(int64_t step, int substep)
{
    return session_record(step, substep, false, false, __func__);
}

PUBLIC int pat_mpi_close(void)
{
    return session_close(__func__);
}

PUBLIC int papi_mpi_initialise(const char *path)
{
    return session_open(MPI_COMM_WORLD, path, API_PAPI, __func__);
}

PUBLIC int papi_mpi_reset(int initial_sync)
{
    return session_reset(initial_sync, __func__);
}

PUBLIC int papi_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec)
{
    return session_record(step, substep, initial_sync, initial_rec, __func__);
}

PUBLIC int papi_mpi_finalise(void)
{
    return session_close(__func__);
}

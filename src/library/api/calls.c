/* The public calls of pm_mpi_lib.h that open, mark and close a run. */
#include "library/api/session.h"
#include "rank/caller_state.h"

PUBLIC int pm_mpi_open(const char *path)
{
    return session_open(MPI_COMM_WORLD, path, API_PM, __func__);
}

PUBLIC int pm_mpi_open_comm(MPI_Comm comm, const char *path)
{
    return session_open(comm, path, API_PM, __func__);
}

PUBLIC int pm_mpi_initialise(const char *path)
{
    return session_open(MPI_COMM_WORLD, path, API_PM, __func__);
}

PUBLIC int pm_mpi_monitor(int64_t step, int substep)
{
    return session_record(step, substep, false, false, __func__);
}

PUBLIC int pm_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec)
{
    return session_record(step, substep, initial_sync, initial_rec, __func__);
}

PUBLIC int pm_mpi_name_substep(int substep, const char *name)
{
    return session_name_substep(substep, name, __func__);
}

PUBLIC int pm_mpi_add_work(double amount, const char *unit)
{
    return session_add_work(amount, unit, __func__);
}

PUBLIC int pm_mpi_energy(pm_mpi_scope_e scope, double *joules, double *seconds)
{
    struct energy_so_far energy = {.joules = NAN, .seconds = NAN};
    const int status = session_energy(scope, &energy, __func__);
    if (joules)
        *joules = energy.joules;
    if (seconds)
        *seconds = energy.seconds;
    return status;
}

PUBLIC int pm_mpi_close(void)
{
    return session_close(__func__);
}

PUBLIC int pm_mpi_finalise(void)
{
    return session_close(__func__);
}

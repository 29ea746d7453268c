/* What the Python module calls besides the public calls. Python can't know MPI's constants, so MPI is started here. */
#include "library/api/misuse.h"
#include "library/api/session.h"

#include <string.h>

#define PATIENCE_AFTER_EXCEPTION (5 * SECOND)

/* Whether the library's MPI calls can be made. A module that was loaded earlier may have brought an MPI with other
 * handles, to which the loader has bound them. `must_be_running` says that such a module has started its MPI. */
PUBLIC int pm_mpi_python_has_own_mpi(int must_be_running)
{
    /* Other MPIs allow a longer text than Open MPI does. */
    static char version[1 << 14];
    PMPI_Get_library_version(version, &(int){0});
#ifdef OPEN_MPI
    const bool is_other = strstr(version, "MPICH") || strstr(version, "Intel(R) MPI");
#else
    const bool is_other = strstr(version, "Open MPI");
#endif
    return !is_other && (!must_be_running || mpi_is_running());
}

/* Returns whether it started MPI. The level of threads is the one that mpi4py asks for, since that may be imported
 * later. */
PUBLIC int pm_mpi_python_start_mpi(void)
{
    int is_started = 0;
    PMPI_Initialized(&is_started);
    return !is_started && MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0}) == MPI_SUCCESS;
}

PUBLIC void pm_mpi_python_stop_mpi(void)
{
    if (mpi_is_running())
        MPI_Finalize();
}

PUBLIC int pm_mpi_python_close_after_exception(void)
{
    return session_close_unless_alone(PATIENCE_AFTER_EXCEPTION, "pm_mpi_close");
}

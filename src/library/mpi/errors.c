#include "library/mpi/errors.h"

_Atomic bool mpi_has_failed;
_Thread_local bool mpi_call_has_failed;

static void note_error(MPI_Comm *comm, int *code, ...) // NOLINT(cert-dcl50-cpp): MPI's type of handler
{
    (void)comm, (void)code;
    mpi_has_failed = true;
    mpi_call_has_failed = true;
}

MPI_Errhandler errors_catch(MPI_Comm comm)
{
    MPI_Errhandler programs_handler, ours;
    mpi_has_failed = false;
    PMPI_Comm_get_errhandler(comm, &programs_handler);
    PMPI_Comm_create_errhandler(note_error, &ours);
    PMPI_Comm_set_errhandler(comm, ours);
    PMPI_Errhandler_free(&ours);
    return programs_handler;
}

void errors_restore(MPI_Comm comm, MPI_Errhandler handler)
{
    PMPI_Comm_set_errhandler(comm, handler);
    PMPI_Errhandler_free(&handler);
}

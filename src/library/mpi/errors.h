/* Catches MPI errors in pm_mpi's own calls, which must neither abort the job nor reach the application's handler. */
#ifndef LIBRARY_MPI_ERRORS_H
#define LIBRARY_MPI_ERRORS_H

#include <mpi.h>
#include <stdbool.h>

/* Whether one of our calls has failed since errors_catch. The run is then given up, and no loop waits any longer. */
extern _Atomic bool mpi_has_failed;

/* Makes a call on a communicator that has our handler. The code that it returns is not enough: once a handler has
 * returned, MPICH 5 gives MPI_SUCCESS. */
#define CALL_SUCCEEDS(call) (mpi_call_has_failed = false, (call) == MPI_SUCCESS && !mpi_call_has_failed)
extern _Thread_local bool mpi_call_has_failed;

/* Clears mpi_has_failed and gives `comm` our handler, which communicators made from it inherit. Returns the previous
 * handler, which errors_restore puts back and frees. */
MPI_Errhandler errors_catch(MPI_Comm comm);
void errors_restore(MPI_Comm comm, MPI_Errhandler handler);

/* Tests a request without waiting. A request that has failed counts as complete. */
static inline bool request_is_complete(MPI_Request *request)
{
    int is_complete = 0;
    return !CALL_SUCCEEDS(PMPI_Test(request, &is_complete, MPI_STATUS_IGNORE)) || is_complete;
}

#endif

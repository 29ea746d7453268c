/* Preloaded, it makes MPI's non-blocking allreduce fail as the standard says, while the file `fail` exists. */
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

int PMPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                    MPI_Request *request)
{
    __typeof__(PMPI_Iallreduce) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "PMPI_Iallreduce");
    if (access("fail", F_OK) != 0)
        return real(sendbuf, recvbuf, count, datatype, op, comm, request);
    MPI_Comm_call_errhandler(comm, MPI_ERR_INTERN);
    return MPI_ERR_INTERN;
}

/* Another profiling tool, which counts reductions and prints that in MPI_Finalize. With LIKE_DARSHAN it also defines
 * the PMPI_ names, and finds MPI's own with dlsym, as Darshan does. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef LIKE_DARSHAN
#define REAL(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, "P" #name))
#define ALSO_AS_PMPI(name) extern __typeof__(name) P##name __attribute__((alias(#name)));
#else
#define REAL(name) P##name
#define ALSO_AS_PMPI(name)
#endif

static int has_started, reductions;

int MPI_Init(int *argc, char ***argv)
{
    has_started = 1;
    return REAL(MPI_Init)(argc, argv);
}
ALSO_AS_PMPI(MPI_Init)

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm)
{
    reductions++;
    return REAL(MPI_Allreduce)(in, out, count, type, operation, comm);
}
ALSO_AS_PMPI(MPI_Allreduce)

int MPI_Finalize(void)
{
    int rank, sum = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(&reductions, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("profiler %d %d\n", has_started, sum);
    return REAL(MPI_Finalize)();
}
ALSO_AS_PMPI(MPI_Finalize)

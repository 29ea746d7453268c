/* Programs whose use of MPI leaves the library little room. Without LINKED, it is for the launcher.
 *
 *     mpi_state release      rank 0 lets its workers go from a callback in MPI_Finalize, and nobody calls close
 *     mpi_state late         the workers come to MPI_Finalize 12 s after rank 0, and nobody calls close
 *     mpi_state exhausted    opens runs with ever more communicators to spare, until one succeeds
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef LINKED
#include <pm_mpi_lib.h>
#else
#define pm_mpi_open(path) 0
#define pm_mpi_close() 0
#endif

enum { MOST_COMMUNICATORS = 1 << 14 };

static int handler_calls;

static int release_workers(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    return MPI_Barrier(MPI_COMM_WORLD);
}

static void count_error(MPI_Comm *comm, int *code, ...) // NOLINT(cert-dcl50-cpp): MPI's type of handler
{
    (void)comm, (void)code;
    handler_calls++;
}

static void open_with_few_communicators(int rank)
{
    static MPI_Comm comms[MOST_COMMUNICATORS];
    MPI_Errhandler handler, afterwards;
    int count = 0, status = 1, refusals = 0;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    /* Once a handler has returned, MPICH 5 says that the call succeeded. */
    while (count < MOST_COMMUNICATORS && MPI_Comm_dup(MPI_COMM_WORLD, &comms[count]) == MPI_SUCCESS && !handler_calls)
        count++;
    for (handler_calls = 0; count > 0 && (status = pm_mpi_open(NULL)) != 0; refusals++)
        MPI_Comm_free(&comms[--count]);
    status |= pm_mpi_close();
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &afterwards);
    if (rank == 0)
        printf("exhausted %d %d %d %d\n", status, refusals, handler_calls, afterwards == handler);
    while (count > 0)
        MPI_Comm_free(&comms[--count]);
}

int main(int argc, char **argv)
{
    const int releases = strcmp(argv[1], "release") == 0;
    int rank, key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (releases && rank == 0) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_workers, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    }
    if (strcmp(argv[1], "exhausted") == 0)
        open_with_few_communicators(rank);
    else if (pm_mpi_open(NULL) == 0 && rank > 0)
        releases ? MPI_Barrier(MPI_COMM_WORLD) : (int)sleep(12);
    return MPI_Finalize();
}

#include "library/mpi/launch_comm.h"

#include "library/mpi/errors.h"

#include <stdlib.h>

enum { TAG_ASK = 1, TAG_PART };

static MPI_Comm all = MPI_COMM_NULL;
static const struct part_carrier *part_carrier;

bool launch_comm_open(struct settings *settings, const struct part_carrier *carrier)
{
    MPI_Errhandler programs_handler = errors_catch(MPI_COMM_WORLD);
    /* Unlike a duplicate, a split runs none of the application's attribute callbacks. */
    if (!CALL_SUCCEEDS(PMPI_Comm_split(MPI_COMM_WORLD, 0, 0, &all)))
        all = MPI_COMM_NULL;
    errors_restore(MPI_COMM_WORLD, programs_handler);
    part_carrier = carrier;
    if (all != MPI_COMM_NULL && settings)
        PMPI_Bcast(settings, sizeof *settings, MPI_BYTE, 0, all);
    return all != MPI_COMM_NULL;
}

void launch_comm_barrier(void)
{
    if (all != MPI_COMM_NULL)
        PMPI_Barrier(all);
}

/* A rank sends only when it is asked, so rank 0 has one message in flight however large the job. */
static void fetch_part(int rank, int size)
{
    void *bytes = malloc((size_t)size);
    const int is_wanted = bytes != NULL;
    PMPI_Send(&is_wanted, 1, MPI_INT, rank, TAG_ASK, all);
    if (bytes && CALL_SUCCEEDS(PMPI_Recv(bytes, size, MPI_BYTE, rank, TAG_PART, all, MPI_STATUS_IGNORE)))
        part_carrier->store_part(bytes, (size_t)size);
    free(bytes);
}

/* Collective. `sizes` has room for every rank on rank 0, and is NULL on others. */
static void carry_parts(int rank, int ranks, int *sizes)
{
    struct buffer part = {0};
    int is_wanted = 0;
    part_carrier->take_part(&part);
    const int size = rank > 0 && part.size <= INT_MAX ? (int)part.size : 0;
    PMPI_Gather(&size, 1, MPI_INT, sizes, 1, MPI_INT, 0, all);
    for (int other = 1; sizes && other < ranks; other++)
        if (sizes[other] > 0)
            fetch_part(other, sizes[other]);
    if (size > 0)
        PMPI_Recv(&is_wanted, 1, MPI_INT, 0, TAG_ASK, all, MPI_STATUS_IGNORE);
    if (is_wanted)
        PMPI_Send(part.bytes, size, MPI_BYTE, 0, TAG_PART, all);
    buffer_free(&part);
}

void launch_comm_close(void)
{
    int rank, ranks;
    if (all == MPI_COMM_NULL)
        return;
    PMPI_Comm_rank(all, &rank);
    PMPI_Comm_size(all, &ranks);
    int *sizes = rank == 0 ? calloc((size_t)ranks, sizeof *sizes) : NULL;
    enum { NO_PARTS, SOME_PARTS, NO_MEMORY };
    int state = NO_PARTS;
    if (rank == 0 && !sizes)
        state = NO_MEMORY;
    else if (part_carrier->has_part())
        state = SOME_PARTS;
    if (CALL_SUCCEEDS(PMPI_Allreduce(MPI_IN_PLACE, &state, 1, MPI_INT, MPI_MAX, all)) && state == SOME_PARTS)
        carry_parts(rank, ranks, sizes);
    free(sizes);
    PMPI_Comm_free(&all);
}

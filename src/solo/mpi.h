/* The MPI that src/job needs, for a job of one process. With it, pm-mpi measures a program that has no MPI by the same
 * code as any other, and still links no MPI. A datatype is its size, and every collective is a copy. */
#ifndef SOLO_MPI_H
#define SOLO_MPI_H

#include <string.h>

typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request, MPI_Status;
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);

enum { MPI_COMM_NULL, MPI_COMM_WORLD };
enum { MPI_BYTE = 1, MPI_INT = 4, MPI_INT32_T = 4, MPI_INT64_T = 8, MPI_UINT64_T = 8 };
enum {
    MPI_SUCCESS,
    MPI_BOR,
    MPI_MAX,
    MPI_MIN,
    MPI_SUM,
    MPI_COMM_TYPE_SHARED,
    MPI_INFO_NULL,
    MPI_REQUEST_NULL,
    MPI_UNDEFINED
};

#define MPI_IN_PLACE NULL
#define MPI_STATUS_IGNORE NULL

/* The arguments that one process has no use for are still evaluated, as a real call's would be. */
static inline int solo_set(int *out, int value, ...)
{
    if (out)
        *out = value;
    return MPI_SUCCESS;
}

static inline int solo_copy(const void *from, void *to, int bytes, ...)
{
    if (from != MPI_IN_PLACE && to)
        memcpy(to, from, (size_t)bytes);
    return MPI_SUCCESS;
}

static inline int solo_clear(void *to, int bytes, ...)
{
    if (to)
        memset(to, 0, (size_t)bytes);
    return MPI_SUCCESS;
}

#define SOLO_NOTHING(...) solo_set(NULL, 0, __VA_ARGS__)
#define SOLO_COPY(from, to, count, type, ...) solo_copy(from, to, (count) * (type), __VA_ARGS__)

#define PMPI_Comm_rank(comm, rank) solo_set(rank, 0, comm)
#define PMPI_Comm_size(comm, size) solo_set(size, 1, comm)
#define PMPI_Comm_dup(comm, copy) solo_set(copy, comm)
#define PMPI_Comm_split(comm, colour, key, part) solo_set(part, comm, colour)
#define PMPI_Comm_split_type(comm, type, key, info, part) solo_set(part, comm)
#define PMPI_Type_contiguous(count, type, whole) solo_set(whole, (count) * (type))
#define PMPI_Type_size(type, size) solo_set(size, type)
#define PMPI_Test(request, done, status) solo_set(done, 1, request)
#define PMPI_Testall(count, requests, done, statuses) solo_set(done, 1, requests, statuses)
#define PMPI_Gather(from, count, type, to, ...) SOLO_COPY(from, to, count, type, __VA_ARGS__)
#define PMPI_Gatherv PMPI_Gather
#define PMPI_Igather PMPI_Gather
#define PMPI_Reduce SOLO_COPY
#define PMPI_Allreduce SOLO_COPY
#define PMPI_Iallreduce SOLO_COPY
#define PMPI_Scan SOLO_COPY
#define PMPI_Barrier SOLO_NOTHING
#define PMPI_Bcast SOLO_NOTHING
#define PMPI_Comm_free SOLO_NOTHING
#define PMPI_Op_create SOLO_NOTHING
#define PMPI_Op_free SOLO_NOTHING
#define PMPI_Type_commit SOLO_NOTHING
#define PMPI_Type_free SOLO_NOTHING

/* Never reached: there is nobody to talk to. */
#define PMPI_Send SOLO_NOTHING
#define PMPI_Isend(from, count, type, peer, tag, comm, request) solo_set(request, 0, from, count, peer, comm)
#define PMPI_Request_free SOLO_NOTHING
#define PMPI_Iprobe(peer, tag, comm, has_come, status) solo_set(has_come, 0, peer, tag, comm)
#define PMPI_Recv(to, count, type, ...) solo_clear(to, (count) * (type), __VA_ARGS__)
#define PMPI_Sendrecv(from, count, type, peer, tag, to, ...) PMPI_Recv(to, __VA_ARGS__)
#define PMPI_Get_count(status, type, count) solo_set(count, 0, status)

#endif

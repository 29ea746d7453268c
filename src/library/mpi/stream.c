#include "library/mpi/stream.h"

#include "tables/row_sums.h"

#include <string.h>

enum { TAG = 3, BUFFER_BYTES = 512 * 1024 };

/* Static, so that no rank can fail to have it while the others wait. */
static _Alignas(max_align_t) char buffer[BUFFER_BYTES];

static size_t bytes_held(const struct stream *stream)
{
    return stream->count * stream->table->row_size;
}

static void flush(struct stream *stream, bool is_last)
{
    if (stream->rank != 0) {
        PMPI_Send(buffer, (int)bytes_held(stream), MPI_BYTE, 0, TAG, stream->comm);
    } else if (stream->count > 0 || (is_last && stream->written > 0)) {
        for (size_t i = 0; stream->complete_row && i < stream->count; i++)
            stream->complete_row(buffer + i * stream->table->row_size, stream->context);
        /* Until the last, it leaves in place the rest of a checkpoint's rows. */
        writer_write(
            stream->writer,
            &(struct rows){stream->table, stream->written, stream->count, buffer, is_last ? NULL : stream->table}, 1,
            NULL);
        stream->written += stream->count;
    }
    stream->count = 0;
}

void stream_begin(struct stream *stream)
{
    PMPI_Comm_rank(stream->comm, &stream->rank);
    /* Sent unasked, thousands of ranks' rows would pile up in rank 0's MPI. */
    if (stream->rank != 0)
        PMPI_Recv(NULL, 0, MPI_BYTE, 0, TAG, stream->comm, MPI_STATUS_IGNORE);
}

void stream_put(struct stream *stream, const void *row)
{
    if (bytes_held(stream) + stream->table->row_size > (stream->rank == 0 ? BUFFER_BYTES : KEYED_MESSAGE_BYTES))
        flush(stream, false);
    memcpy(buffer + bytes_held(stream), row, stream->table->row_size);
    stream->count++;
}

static void collect(struct stream *stream, int rank)
{
    PMPI_Send(NULL, 0, MPI_BYTE, rank, TAG, stream->comm);
    for (int bytes = 1; bytes > 0;) {
        MPI_Status status;
        if (bytes_held(stream) + KEYED_MESSAGE_BYTES > BUFFER_BYTES)
            flush(stream, false);
        PMPI_Recv(buffer + bytes_held(stream), KEYED_MESSAGE_BYTES, MPI_BYTE, rank, TAG, stream->comm, &status);
        PMPI_Get_count(&status, MPI_BYTE, &bytes);
        stream->count += (size_t)bytes / stream->table->row_size;
    }
}

void stream_end(struct stream *stream)
{
    int size;
    PMPI_Comm_size(stream->comm, &size);
    for (int rank = stream->stride; stream->rank == 0 && rank < size; rank += stream->stride)
        collect(stream, rank);
    /* An empty message is a rank's last. */
    if (stream->rank != 0 && stream->count > 0)
        flush(stream, false);
    flush(stream, true);
}

/* Writes every rank's rows of a table, one rank after another, in bounded memory. */
#ifndef LIBRARY_MPI_STREAM_H
#define LIBRARY_MPI_STREAM_H

#include "store/writer.h"

#include <mpi.h>

struct stream {
    const struct table *table;
    MPI_Comm comm; /* its rank 0 has the writer */
    struct writer *writer;
    void (*complete_row)(void *row, const void *context); /* optional; on rank 0, for every row */
    const void *context;
    int stride; /* only every so many ranks take part */

    int rank;
    size_t count;     /* in the buffer */
    uint64_t written; /* on rank 0 */
};

/* Collective from begin to end, one stream at a time. The first six members are the caller's to set. */
void stream_begin(struct stream *stream);
void stream_put(struct stream *stream, const void *row);
void stream_end(struct stream *stream);

#endif

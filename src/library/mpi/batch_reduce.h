/* Reduces a stream of rows across ranks in non-blocking batches. Ranks have different numbers of rows ready, so for
 * each batch they first agree on the least number, and then reduce that many. The first few rows go along with the
 * agreement, so that a small batch needs no second exchange. A batch advances only inside calls to this module and to
 * MPI. */
#ifndef LIBRARY_MPI_BATCH_REDUCE_H
#define LIBRARY_MPI_BATCH_REDUCE_H

#include "common/base/clock.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How long a rank that has no room for more rows waits for the others. */
#define LONGEST_WAIT_FOR_OTHERS SECOND

struct row_batch {
    int64_t first, count;
    void *rows;
    void *own_rows; /* NULL unless they are gathered. On rank 0: all ranks' unreduced rows, rank after rank */
};

/* The source of the rows, and their destination. Each callback gets `self`. */
struct reduce_client {
    void *self;
    size_t row_size, own_row_size;                           /* own_row_size is 0 if no unreduced rows are gathered */
    int64_t batch_rows;                                      /* the most rows in a batch */
    MPI_User_function *add;                                  /* commutative */
    int64_t (*count_ready)(void *self, int64_t now);         /* rows since the stream began; may be too few */
    void (*fill)(void *self, const struct row_batch *batch); /* writes this rank's contribution and own rows */
    void (*deliver)(void *self, const struct row_batch *batch); /* the sums, on every rank */
    void (*peek)(void *self, const struct row_batch *batch);    /* optional: as fill, but consumes no rows */
};

struct batch_reduce {
    struct reduce_client client;
    MPI_Comm comm;
    int rank;
    MPI_Datatype row_type;
    MPI_Op add;
    enum { REDUCE_IDLE, REDUCE_AGREEING, REDUCE_REDUCING } stage;
    MPI_Request requests[2];
    /* The agreement turns each field into its minimum over the ranks. */
    struct proposal {
        int64_t ready;     /* rows for this batch */
        int64_t peeked;    /* how many of those are in early_rows */
        int64_t finishing; /* 1 if the rank is in batch_reduce_finish */
    } proposal;
    void *early_rows; /* reduced along with the agreement */
    bool all_finishing;
    struct row_batch batch;
    int64_t rows_filled, rows_reduced;
    int64_t next_batch_time; /* a full batch starts sooner */
};

/* No other collective may be started on `comm` until the stream is finished. False if out of memory; `reduce` must be
 * destroyed all the same. */
bool batch_reduce_create(struct batch_reduce *reduce, MPI_Comm comm, const struct reduce_client *client);
void batch_reduce_destroy(struct batch_reduce *reduce);

/* Makes what progress it can without waiting, and starts a batch if one is due. Completes at most two batches. */
void batch_reduce_advance(struct batch_reduce *reduce, int64_t now);

static inline bool batch_reduce_is_busy(const struct batch_reduce *reduce)
{
    return reduce->stage != REDUCE_IDLE;
}

/* Collective, and blocks. Reduces the rest of the first `total` rows, which must in time be ready on every rank.
 * Returns early if mpi_has_failed. */
void batch_reduce_finish(struct batch_reduce *reduce, int64_t total);

#endif

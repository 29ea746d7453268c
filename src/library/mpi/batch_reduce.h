/* Reduces a stream of rows across ranks in non-blocking batches. Ranks have different numbers of rows ready, so each
 * round first agrees on the least, and then reduces that many. The first few rows go along with the agreement,
 * so that a round of no more than those takes one step. Rounds advance only inside calls to this module and to MPI. */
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
    void *own_rows; /* NULL unless each rank's own rows are kept. On rank 0: all ranks', one after another */
};

struct reduce_client {
    void *self;
    size_t row_size, own_row_size; /* own_row_size 0: none are gathered */
    int64_t batch_rows;
    MPI_User_function *add;                                     /* commutative */
    int64_t (*count_ready)(void *self, int64_t now);            /* from the first row; it may give too few */
    void (*fill)(void *self, const struct row_batch *batch);    /* this rank's share, and its own rows */
    void (*deliver)(void *self, const struct row_batch *batch); /* on rank 0 only */
    void (*peek)(void *self, const struct row_batch *batch);    /* optional: as fill, but the rows stay untaken */
};

struct batch_reduce {
    struct reduce_client client;
    MPI_Comm comm;
    int rank;
    MPI_Datatype row_type;
    MPI_Op add;
    enum { REDUCE_IDLE, REDUCE_AGREEING, REDUCE_REDUCING } stage;
    MPI_Request requests[2];
    struct proposal {
        int64_t ready, peeked, finishing;
    } proposal; /* each is the least over ranks */
    void *early_rows;
    bool all_finishing;
    struct row_batch batch;
    int64_t taken; /* rows filled */
    int64_t done;  /* rows reduced */
    int64_t next_round;
};

/* It must be the communicator's only user until it is finished. False if out of memory. */
bool batch_reduce_create(struct batch_reduce *reduce, MPI_Comm comm, const struct reduce_client *client);
void batch_reduce_destroy(struct batch_reduce *reduce);

/* Makes what progress it can without waiting, up to two batches. */
void batch_reduce_advance(struct batch_reduce *reduce, int64_t now);

static inline bool batch_reduce_is_busy(const struct batch_reduce *reduce)
{
    return reduce->stage != REDUCE_IDLE;
}

/* Collective. Reduces up to `total` rows, which must in time be ready on every rank. */
void batch_reduce_finish(struct batch_reduce *reduce, int64_t total);

#endif

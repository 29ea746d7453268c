#include "library/mpi/batch_reduce.h"

#include "common/base/backoff.h"
#include "library/mpi/errors.h"

#include <stdlib.h>
#include <string.h>

#define BATCH_PERIOD (400 * MILLISECOND)

enum { EARLY_ROWS = 8 };

bool batch_reduce_create(struct batch_reduce *reduce, MPI_Comm comm, const struct reduce_client *client)
{
    int size;
    *reduce = (struct batch_reduce){.client = *client, .comm = comm, .requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    reduce->next_batch_time = clock_now() + BATCH_PERIOD / 2;
    PMPI_Comm_rank(comm, &reduce->rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_contiguous((int)client->row_size, MPI_BYTE, &reduce->row_type);
    PMPI_Type_commit(&reduce->row_type);
    PMPI_Op_create(client->add, true, &reduce->add);
    size_t rows = (size_t)client->batch_rows;
    reduce->batch.rows = malloc(rows * client->row_size);
    if (client->own_row_size)
        reduce->batch.own_rows = malloc(rows * client->own_row_size * (reduce->rank == 0 ? (size_t)size : 1));
    reduce->early_rows = malloc(EARLY_ROWS * client->row_size);
    return reduce->batch.rows && reduce->early_rows && (reduce->batch.own_rows || !client->own_row_size);
}

void batch_reduce_destroy(struct batch_reduce *reduce)
{
    PMPI_Op_free(&reduce->add);
    PMPI_Type_free(&reduce->row_type);
    free(reduce->early_rows);
    free(reduce->batch.rows);
    free(reduce->batch.own_rows);
}

static void start_agreeing(struct batch_reduce *reduce, int64_t ready, bool finishing)
{
    const struct reduce_client *client = &reduce->client;
    const int64_t count = clamp_i64(ready - reduce->rows_reduced, 0, client->batch_rows);
    const int64_t peeked = client->peek && !finishing ? min_i64(count, EARLY_ROWS) : 0;
    reduce->proposal = (struct proposal){.ready = count, .peeked = peeked, .finishing = finishing};
    if (client->peek) {
        memset(reduce->early_rows, 0, EARLY_ROWS * client->row_size);
        client->peek(client->self,
                     &(struct row_batch){.first = reduce->rows_reduced, .count = peeked, .rows = reduce->early_rows});
        PMPI_Iallreduce(MPI_IN_PLACE, reduce->early_rows, EARLY_ROWS, reduce->row_type, reduce->add, reduce->comm,
                        &reduce->requests[1]);
    }
    PMPI_Iallreduce(MPI_IN_PLACE, &reduce->proposal, sizeof reduce->proposal / sizeof(int64_t), MPI_INT64_T, MPI_MIN,
                    reduce->comm, &reduce->requests[0]);
    reduce->stage = REDUCE_AGREEING;
}

static void start_reducing(struct batch_reduce *reduce)
{
    struct row_batch *batch = &reduce->batch;
    reduce->all_finishing = reduce->proposal.finishing;
    reduce->stage = reduce->proposal.ready > 0 ? REDUCE_REDUCING : REDUCE_IDLE;
    if (reduce->stage == REDUCE_IDLE)
        return;
    batch->first = reduce->rows_reduced;
    batch->count = reduce->proposal.ready;
    reduce->client.fill(reduce->client.self, batch);
    reduce->rows_filled = batch->first + batch->count;
    if (batch->count <= reduce->proposal.peeked) {
        memcpy(batch->rows, reduce->early_rows, (size_t)batch->count * reduce->client.row_size);
        return;
    }
    PMPI_Iallreduce(MPI_IN_PLACE, batch->rows, (int)batch->count, reduce->row_type, reduce->add, reduce->comm,
                    &reduce->requests[0]);
    int bytes = (int)((size_t)batch->count * reduce->client.own_row_size);
    if (batch->own_rows)
        PMPI_Igather(reduce->rank == 0 ? MPI_IN_PLACE : batch->own_rows, bytes, MPI_BYTE,
                     reduce->rank == 0 ? batch->own_rows : NULL, bytes, MPI_BYTE, 0, reduce->comm,
                     &reduce->requests[1]);
}

static void deliver(struct batch_reduce *reduce)
{
    reduce->rows_reduced = reduce->rows_filled;
    reduce->stage = REDUCE_IDLE;
    reduce->client.deliver(reduce->client.self, &reduce->batch);
}

static bool is_complete(struct batch_reduce *reduce)
{
    int complete = 0;
    MPI_Status statuses[2];
    PMPI_Testall(2, reduce->requests, &complete, statuses);
    return complete && !mpi_has_failed;
}

static void complete_stages(struct batch_reduce *reduce)
{
    if (reduce->stage == REDUCE_AGREEING && is_complete(reduce))
        start_reducing(reduce);
    if (reduce->stage == REDUCE_REDUCING && is_complete(reduce))
        deliver(reduce);
}

void batch_reduce_advance(struct batch_reduce *reduce, int64_t now)
{
    complete_stages(reduce);
    const int64_t ready = reduce->client.count_ready(reduce->client.self, now);
    if (reduce->stage == REDUCE_IDLE &&
        (now >= reduce->next_batch_time || ready - reduce->rows_reduced >= reduce->client.batch_rows)) {
        reduce->next_batch_time = now + BATCH_PERIOD;
        start_agreeing(reduce, ready, false);
        complete_stages(reduce);
    }
}

void batch_reduce_finish(struct batch_reduce *reduce, int64_t total)
{
    int64_t waiting_since = clock_now();
    while ((batch_reduce_is_busy(reduce) || !reduce->all_finishing || reduce->rows_reduced < total) &&
           !mpi_has_failed) {
        const int64_t ready = min_i64(reduce->client.count_ready(reduce->client.self, clock_now()), total);
        /* A rank with nothing ready starts no batch, so the others wait for it without a stream of empty batches. */
        if (batch_reduce_is_busy(reduce) || (ready <= reduce->rows_reduced && reduce->rows_reduced < total)) {
            back_off(waiting_since);
        } else {
            start_agreeing(reduce, ready, true);
            waiting_since = clock_now();
        }
        complete_stages(reduce);
    }
}

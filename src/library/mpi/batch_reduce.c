#include "library/mpi/batch_reduce.h"

#include "base/clock.h"
#include "base/common.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define ROUND_PERIOD (400 * MILLISECOND)
#define LONGEST_ROUND_PERIOD (30 * SECOND)

/* On a slow disk, rounds are spaced so that writing takes one part in this many of rank 0's time. */
enum { ROUND_PER_DELIVERY = 100 };

enum { EARLY_ROWS = 8 };

bool batch_reduce_create(struct batch_reduce *batch_reduce, MPI_Comm comm, const struct batch_reduce_client *client)
{
    int size;
    *batch_reduce =
        (struct batch_reduce){.client = *client, .comm = comm, .requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    batch_reduce->next_round = clock_now() + ROUND_PERIOD / 2;
    PMPI_Comm_rank(comm, &batch_reduce->rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_contiguous((int)client->row_size, MPI_BYTE, &batch_reduce->row_type);
    PMPI_Type_commit(&batch_reduce->row_type);
    PMPI_Op_create(client->add, true, &batch_reduce->add);
    size_t rows = (size_t)client->batch_rows;
    batch_reduce->batch.rows = malloc(rows * client->row_size);
    if (client->own_row_size)
        batch_reduce->batch.own_rows =
            malloc(rows * client->own_row_size * (batch_reduce->rank == 0 ? (size_t)size : 1));
    batch_reduce->early_rows = malloc(EARLY_ROWS * client->row_size);
    return batch_reduce->batch.rows && batch_reduce->early_rows &&
           (batch_reduce->batch.own_rows || !client->own_row_size);
}

void batch_reduce_destroy(struct batch_reduce *batch_reduce)
{
    PMPI_Op_free(&batch_reduce->add);
    PMPI_Type_free(&batch_reduce->row_type);
    free(batch_reduce->early_rows);
    free(batch_reduce->batch.rows);
    free(batch_reduce->batch.own_rows);
}

static void start_agreeing(struct batch_reduce *batch_reduce, int64_t ready, bool finishing)
{
    const struct batch_reduce_client *client = &batch_reduce->client;
    const int64_t count = min_i64(ready - batch_reduce->done, client->batch_rows);
    batch_reduce->proposal =
        (struct proposal){count, client->peek && !finishing ? min_i64(count, EARLY_ROWS) : 0, finishing};
    if (client->peek) {
        memset(batch_reduce->early_rows, 0, EARLY_ROWS * client->row_size);
        client->peek(client->self, &(struct batch_reduce_batch){batch_reduce->done, batch_reduce->proposal.peeked,
                                                                batch_reduce->early_rows, NULL});
        PMPI_Iallreduce(MPI_IN_PLACE, batch_reduce->early_rows, EARLY_ROWS, batch_reduce->row_type, batch_reduce->add,
                        batch_reduce->comm, &batch_reduce->requests[1]);
    }
    PMPI_Iallreduce(MPI_IN_PLACE, &batch_reduce->proposal, sizeof batch_reduce->proposal / sizeof(int64_t), MPI_INT64_T,
                    MPI_MIN, batch_reduce->comm, &batch_reduce->requests[0]);
    batch_reduce->stage = REDUCE_AGREEING;
}

static void start_reducing(struct batch_reduce *batch_reduce)
{
    struct batch_reduce_batch *batch = &batch_reduce->batch;
    batch_reduce->all_finishing = batch_reduce->proposal.finishing;
    batch_reduce->stage = batch_reduce->proposal.ready > 0 ? REDUCE_REDUCING : REDUCE_IDLE;
    if (batch_reduce->stage == REDUCE_IDLE)
        return;
    batch->first = batch_reduce->done;
    batch->count = batch_reduce->proposal.ready;
    batch_reduce->client.fill(batch_reduce->client.self, batch);
    batch_reduce->taken = batch->first + batch->count;
    if (batch->count <= batch_reduce->proposal.peeked) {
        memcpy(batch->rows, batch_reduce->early_rows, (size_t)batch->count * batch_reduce->client.row_size);
        return;
    }
    PMPI_Iallreduce(MPI_IN_PLACE, batch->rows, (int)batch->count, batch_reduce->row_type, batch_reduce->add,
                    batch_reduce->comm, &batch_reduce->requests[0]);
    int bytes = (int)((size_t)batch->count * batch_reduce->client.own_row_size);
    if (batch->own_rows)
        PMPI_Igather(batch_reduce->rank == 0 ? MPI_IN_PLACE : batch->own_rows, bytes, MPI_BYTE,
                     batch_reduce->rank == 0 ? batch->own_rows : NULL, bytes, MPI_BYTE, 0, batch_reduce->comm,
                     &batch_reduce->requests[1]);
}

static void deliver(struct batch_reduce *batch_reduce)
{
    batch_reduce->done = batch_reduce->taken;
    batch_reduce->stage = REDUCE_IDLE;
    if (batch_reduce->rank != 0)
        return;
    int64_t start = clock_now();
    batch_reduce->client.deliver(batch_reduce->client.self, &batch_reduce->batch);
    int64_t rest = min_i64((clock_now() - start) * ROUND_PER_DELIVERY, LONGEST_ROUND_PERIOD);
    /* One slow write may be chance. */
    batch_reduce->next_round = max_i64(batch_reduce->next_round, start + min_i64(rest, batch_reduce->last_rest));
    batch_reduce->last_rest = rest;
}

static bool is_complete(struct batch_reduce *batch_reduce)
{
    int complete = 0;
    MPI_Status statuses[2];
    PMPI_Testall(2, batch_reduce->requests, &complete, statuses);
    return complete;
}

static void complete_stages(struct batch_reduce *batch_reduce)
{
    if (batch_reduce->stage == REDUCE_AGREEING && is_complete(batch_reduce))
        start_reducing(batch_reduce);
    if (batch_reduce->stage == REDUCE_REDUCING && is_complete(batch_reduce))
        deliver(batch_reduce);
}

void batch_reduce_advance(struct batch_reduce *batch_reduce, int64_t ready, int64_t now)
{
    complete_stages(batch_reduce);
    if (batch_reduce->stage == REDUCE_IDLE &&
        (now >= batch_reduce->next_round || ready - batch_reduce->done >= batch_reduce->client.batch_rows)) {
        batch_reduce->next_round = now + ROUND_PERIOD;
        start_agreeing(batch_reduce, ready, false);
        complete_stages(batch_reduce);
    }
}

void batch_reduce_finish(struct batch_reduce *batch_reduce, int64_t total)
{
    int64_t waiting_since = clock_now();
    while (batch_reduce_is_busy(batch_reduce) || !batch_reduce->all_finishing || batch_reduce->done < total) {
        if (batch_reduce_is_busy(batch_reduce)) {
            batch_reduce_pause(waiting_since);
        } else {
            start_agreeing(batch_reduce, total, true);
            waiting_since = clock_now();
        }
        complete_stages(batch_reduce);
    }
}

void batch_reduce_pause(int64_t waiting_since)
{
    int64_t waited = clock_now() - waiting_since;
    if (waited < 200 * MICROSECOND)
        sched_yield();
    else
        clock_nap(clamp_i64(waited / 100, 20 * MICROSECOND, 500 * MICROSECOND));
}

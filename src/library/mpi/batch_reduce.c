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

bool relay_create(struct relay *relay, MPI_Comm comm, const struct relay_client *client)
{
    int size;
    *relay = (struct relay){.client = *client, .comm = comm, .requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    relay->next_round = clock_now() + ROUND_PERIOD / 2;
    PMPI_Comm_rank(comm, &relay->rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_contiguous((int)client->row_size, MPI_BYTE, &relay->row_type);
    PMPI_Type_commit(&relay->row_type);
    PMPI_Op_create(client->add, true, &relay->add);
    size_t rows = (size_t)client->batch_rows;
    relay->batch.rows = malloc(rows * client->row_size);
    if (client->own_row_size)
        relay->batch.own_rows = malloc(rows * client->own_row_size * (relay->rank == 0 ? (size_t)size : 1));
    relay->early_rows = malloc(EARLY_ROWS * client->row_size);
    return relay->batch.rows && relay->early_rows && (relay->batch.own_rows || !client->own_row_size);
}

void relay_destroy(struct relay *relay)
{
    PMPI_Op_free(&relay->add);
    PMPI_Type_free(&relay->row_type);
    free(relay->early_rows);
    free(relay->batch.rows);
    free(relay->batch.own_rows);
}

static void start_agreeing(struct relay *relay, int64_t ready, bool finishing)
{
    const struct relay_client *client = &relay->client;
    const int64_t count = min_i64(ready - relay->done, client->batch_rows);
    relay->proposal = (struct proposal){count, client->peek && !finishing ? min_i64(count, EARLY_ROWS) : 0, finishing};
    if (client->peek) {
        memset(relay->early_rows, 0, EARLY_ROWS * client->row_size);
        client->peek(client->self, &(struct relay_batch){relay->done, relay->proposal.peeked, relay->early_rows, NULL});
        PMPI_Iallreduce(MPI_IN_PLACE, relay->early_rows, EARLY_ROWS, relay->row_type, relay->add, relay->comm,
                        &relay->requests[1]);
    }
    PMPI_Iallreduce(MPI_IN_PLACE, &relay->proposal, sizeof relay->proposal / sizeof(int64_t), MPI_INT64_T, MPI_MIN,
                    relay->comm, &relay->requests[0]);
    relay->stage = RELAY_AGREEING;
}

static void start_reducing(struct relay *relay)
{
    struct relay_batch *batch = &relay->batch;
    relay->all_finishing = relay->proposal.finishing;
    relay->stage = relay->proposal.ready > 0 ? RELAY_REDUCING : RELAY_IDLE;
    if (relay->stage == RELAY_IDLE)
        return;
    batch->first = relay->done;
    batch->count = relay->proposal.ready;
    relay->client.fill(relay->client.self, batch);
    relay->taken = batch->first + batch->count;
    if (batch->count <= relay->proposal.peeked) {
        memcpy(batch->rows, relay->early_rows, (size_t)batch->count * relay->client.row_size);
        return;
    }
    PMPI_Iallreduce(MPI_IN_PLACE, batch->rows, (int)batch->count, relay->row_type, relay->add, relay->comm,
                    &relay->requests[0]);
    int bytes = (int)((size_t)batch->count * relay->client.own_row_size);
    if (batch->own_rows)
        PMPI_Igather(relay->rank == 0 ? MPI_IN_PLACE : batch->own_rows, bytes, MPI_BYTE,
                     relay->rank == 0 ? batch->own_rows : NULL, bytes, MPI_BYTE, 0, relay->comm, &relay->requests[1]);
}

static void deliver(struct relay *relay)
{
    relay->done = relay->taken;
    relay->stage = RELAY_IDLE;
    if (relay->rank != 0)
        return;
    int64_t start = clock_now();
    relay->client.deliver(relay->client.self, &relay->batch);
    int64_t rest = min_i64((clock_now() - start) * ROUND_PER_DELIVERY, LONGEST_ROUND_PERIOD);
    /* One slow write may be chance. */
    relay->next_round = max_i64(relay->next_round, start + min_i64(rest, relay->last_rest));
    relay->last_rest = rest;
}

static bool is_complete(struct relay *relay)
{
    int complete = 0;
    MPI_Status statuses[2];
    PMPI_Testall(2, relay->requests, &complete, statuses);
    return complete;
}

static void complete_stages(struct relay *relay)
{
    if (relay->stage == RELAY_AGREEING && is_complete(relay))
        start_reducing(relay);
    if (relay->stage == RELAY_REDUCING && is_complete(relay))
        deliver(relay);
}

void relay_advance(struct relay *relay, int64_t ready, int64_t now)
{
    complete_stages(relay);
    if (relay->stage == RELAY_IDLE && (now >= relay->next_round || ready - relay->done >= relay->client.batch_rows)) {
        relay->next_round = now + ROUND_PERIOD;
        start_agreeing(relay, ready, false);
        complete_stages(relay);
    }
}

void relay_finish(struct relay *relay, int64_t total)
{
    int64_t waiting_since = clock_now();
    while (relay_is_busy(relay) || !relay->all_finishing || relay->done < total) {
        if (relay_is_busy(relay)) {
            relay_pause(waiting_since);
        } else {
            start_agreeing(relay, total, true);
            waiting_since = clock_now();
        }
        complete_stages(relay);
    }
}

void relay_pause(int64_t waiting_since)
{
    int64_t waited = clock_now() - waiting_since;
    if (waited < 200 * MICROSECOND)
        sched_yield();
    else
        clock_nap(clamp_i64(waited / 100, 20 * MICROSECOND, 500 * MICROSECOND));
}

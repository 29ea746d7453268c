#include "library/mpi/timed.h"

enum { SECONDS_AT_ONCE = 64, OUT_OF_TURN = -1 };

struct timed_share {
    struct share share;
    int64_t marks_before; /* or OUT_OF_TURN */
};

static void add_shares(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    const struct timed_share *from = in;
    for (struct timed_share *to = in_out; to < (struct timed_share *)in_out + *count; to++, from++) {
        share_add(&to->share, &from->share);
        if (to->marks_before != from->marks_before)
            to->marks_before = OUT_OF_TURN;
    }
}

static int64_t count_ready(void *self, int64_t now)
{
    (void)now;
    const struct monitor *monitor = ((const struct timed *)self)->monitor;
    const bool marks_are_written = monitor->agent.is_closing || monitor->reduce.done == monitor->agent.end.count;
    return marks_are_written ? agent_link_seconds_ready(&monitor->agent) : 0;
}

static void fill(void *self, const struct row_batch *batch)
{
    const struct agent_link *agent = &((const struct timed *)self)->monitor->agent;
    struct timed_share *rows = batch->rows;
    for (int64_t i = 0; i < batch->count; i++) {
        const int64_t second = batch->first + i;
        rows[i] = (struct timed_share){.share.cores_j = NAN, .marks_before = OUT_OF_TURN};
        if (agent->end.mark.time < agent->begin + (second + 1) * SECOND &&
            agent_link_read_second(agent, second, &rows[i].share.measures))
            rows[i].marks_before = agent->end.count;
    }
}

static void deliver(void *self, const struct row_batch *batch)
{
    struct record_writer *records = &((struct timed *)self)->monitor->output->records;
    const struct timed_share *rows = batch->rows;
    for (int64_t i = 0; i < batch->count; i++)
        if (rows[i].marks_before == records->marks_written)
            record_writer_put_timed(records, batch->first + i, &rows[i].share.measures);
}

bool timed_create(struct timed *timed, struct monitor *monitor, MPI_Comm comm)
{
    *timed = (struct timed){.monitor = monitor};
    const struct reduce_client client = {.self = timed,
                                         .row_size = sizeof(struct timed_share),
                                         .batch_rows = SECONDS_AT_ONCE,
                                         .add = add_shares,
                                         .count_ready = count_ready,
                                         .fill = fill,
                                         .deliver = deliver};
    return batch_reduce_create(&timed->reduce, comm, &client);
}

void timed_destroy(struct timed *timed)
{
    batch_reduce_destroy(&timed->reduce);
}

void timed_progress(struct timed *timed)
{
    const int64_t now = clock_now();
    /* An empty round would only put off the next. */
    if (count_ready(timed, now) > timed->reduce.done || batch_reduce_is_busy(&timed->reduce))
        batch_reduce_advance(&timed->reduce, now);
}

void timed_finish(struct timed *timed, MPI_Comm monitors)
{
    int64_t seconds = agent_link_seconds_ready(&timed->monitor->agent);
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_INT64_T, MPI_MIN, monitors);
    batch_reduce_finish(&timed->reduce, seconds);
}

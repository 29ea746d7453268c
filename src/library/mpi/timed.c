#include "library/mpi/timed.h"

#include "agent/attribution/seconds.h"

enum { BATCH_ROWS = 64, OUT_OF_TURN = -1 };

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

static int64_t time_of(int64_t row)
{
    return (row + 1) * SECOND;
}

static void fill(void *self, const struct batch_reduce_batch *batch)
{
    const struct timed *timed = self;
    const struct mark_cursor *marks = &timed->monitor->end;
    struct timed_share *rows = batch->rows;
    for (int64_t i = 0; i < batch->count; i++) {
        rows[i] = (struct timed_share){.share.cores_j = NAN, .marks_before = OUT_OF_TURN};
        if (marks->mark.time < timed->attribution->begin + time_of(batch->first + i) &&
            seconds_read(timed->attribution, batch->first + i, &rows[i].share.measures))
            rows[i].marks_before = marks->count;
    }
}

static void deliver(void *self, const struct batch_reduce_batch *batch)
{
    struct record_writer *record_writer = &((struct timed *)self)->monitor->record_writer;
    const struct timed_share *rows = batch->rows;
    struct record records[BATCH_ROWS];
    size_t count = 0;
    for (int64_t i = 0; i < batch->count; i++)
        if (rows[i].marks_before == record_writer->cursor.count)
            records[count++] = (struct record){to_seconds(time_of(batch->first + i)), record_writer->last.step, 0,
                                               KIND_TIMED, rows[i].share.measures};
    record_writer_write_timed(record_writer, records, count);
}

bool timed_create(struct timed *timed, struct monitor *monitor, const struct attribution *attribution)
{
    *timed = (struct timed){.monitor = monitor, .attribution = attribution};
    PMPI_Comm_dup(monitor->topology->monitors, &timed->comm);
    const struct batch_reduce_client client = {
        timed, sizeof(struct timed_share), 0, BATCH_ROWS, add_shares, fill, deliver, NULL};
    return batch_reduce_create(&timed->batch_reduce, timed->comm, &client);
}

void timed_destroy(struct timed *timed)
{
    batch_reduce_destroy(&timed->batch_reduce);
    PMPI_Comm_free(&timed->comm);
}

void timed_progress(struct timed *timed)
{
    const bool marks_are_written = timed->monitor->batch_reduce.done == timed->monitor->end.count;
    const int64_t ready = marks_are_written ? timed->attribution->seconds : timed->batch_reduce.done;
    /* An empty round would only put off the next. */
    if (ready > timed->batch_reduce.done || batch_reduce_is_busy(&timed->batch_reduce))
        batch_reduce_advance(&timed->batch_reduce, ready, clock_now());
}

void timed_finish(struct timed *timed)
{
    int64_t seconds = timed->attribution->seconds;
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_INT64_T, MPI_MIN, timed->monitor->topology->monitors);
    batch_reduce_finish(&timed->batch_reduce, seconds);
}

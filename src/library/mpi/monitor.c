#include "library/mpi/monitor.h"

#include <stdlib.h>

#define IDLE_SERVICE_PERIOD MILLISECOND
#define BUSY_SERVICE_PERIOD (50 * MICROSECOND)

#define LONGEST_POLL (500 * MILLISECOND)
#define OVERDUE (800 * MILLISECOND)
#define LONGEST_WAIT_FOR_METER (250 * MILLISECOND)

/* A phase this long earns a read of the fast sensors at a mark, and a few can be saved up for short phases. */
#define PHASE_PER_PRECISE_READ (4 * MILLISECOND)

enum {
    MOST_PRECISE_READS = 4,
    GAP_PER_POLL = 1000,
    GAP_PER_OVERDUE_POLL = 100,

    GATHER_BYTES = 4 << 20,
    ROOM_TO_FREE = RESOLVER_ROWS, /* words */
};

static void add_shares(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        share_add((struct share *)in_out + i, (const struct share *)in + i);
}

static void fill(void *self, const struct batch_reduce_batch *batch)
{
    struct monitor *monitor = self;
    struct share *rows = batch->rows;
    struct node_record *own_rows = batch->own_rows;
    int64_t count = monitor->closing ? min_i64(batch->count, monitor->rows_before_close - batch->first) : batch->count;
    for (int64_t taken = 0, part; taken < count; taken += part) {
        struct resolver *resolver = &monitor->resolver;
        if (monitor->closing)
            resolver_advance(resolver, min_i64(monitor->end.count, monitor->rows_before_close), INT64_MAX);
        int64_t ready = resolver->cursor.count - resolver->first;
        part = ready > 0 ? min_i64(count - taken, ready) : count - taken;
        resolver_take(resolver, part, rows + taken, own_rows ? own_rows + taken : NULL);
    }
    if (count < batch->count)
        resolver_last(&monitor->resolver, monitor->record_writer.close_mark, rows + count,
                      own_rows ? own_rows + count : NULL);
    for (int64_t i = 0; own_rows && i < batch->count; i++) {
        own_rows[i].node = monitor->topology->node_index;
        own_rows[i].rank = monitor->topology->rank;
    }
}

static void peek(void *self, const struct batch_reduce_batch *batch)
{
    struct resolver copy = ((struct monitor *)self)->resolver;
    resolver_take(&copy, batch->count, batch->rows, NULL);
}

static void deliver(void *self, const struct batch_reduce_batch *batch)
{
    record_writer_write(&((struct monitor *)self)->record_writer, batch);
}

bool monitor_create(struct monitor *monitor, const struct topology *topology, struct meter *meter, bool per_node,
                    const struct counter_table *counters)
{
    *monitor = (struct monitor){.topology = topology, .meter = meter};

    struct batch_reduce_client client = {monitor, sizeof(struct share),  0, RESOLVER_ROWS, add_shares, fill,
                                         deliver, per_node ? NULL : peek};
    size_t all_nodes_row = sizeof(struct node_record) * (size_t)topology->nodes;
    if (per_node) {
        client.own_row_size = sizeof(struct node_record);
        client.batch_rows = clamp_i64((int64_t)(GATHER_BYTES / 2 / all_nodes_row), 8, RESOLVER_ROWS);
    }
    monitor->log = malloc(MARK_LOG_WORDS * sizeof *monitor->log);
    bool created = batch_reduce_create(&monitor->batch_reduce, topology->monitors, &client);
    created &= resolver_create(&monitor->resolver, meter, monitor->log, per_node);
    if (topology->rank == 0) {
        created &= record_writer_create(&monitor->record_writer, counters, topology->nodes,
                                        per_node ? (size_t)client.batch_rows : 0);
        monitor->record_writer.log = monitor->log;
        monitor->record_writer.end = &monitor->end;
    }
    return created && monitor->log && meter;
}

void monitor_destroy(struct monitor *monitor)
{
    batch_reduce_destroy(&monitor->batch_reduce);
    resolver_destroy(&monitor->resolver);
    free(monitor->log);
    record_writer_destroy(&monitor->record_writer);
}

void monitor_begin(struct monitor *monitor, struct writer *writer, struct lane *phases, int64_t time)
{
    meter_begin(monitor->meter, time);
    monitor->record_writer.writer = writer;
    monitor->phases.lane = phases;
    monitor->phases.begin = monitor->record_writer.begin = monitor->resolver.begin = time;
    monitor->precise_reads = MOST_PRECISE_READS;
    monitor->last_done = time;
    monitor_log(monitor, (struct mark){time, -1, 1, KIND_OPEN});
}

static void progress(struct monitor *monitor, int64_t now)
{
    resolver_advance(&monitor->resolver, monitor->end.count, meter_horizon(monitor->meter, now));
    batch_reduce_advance(&monitor->batch_reduce, monitor->resolver.cursor.count, now);
}

void monitor_progress(struct monitor *monitor)
{
    progress(monitor, clock_now());
}

static const struct mark_cursor *oldest(const struct monitor *monitor)
{
    return monitor->topology->rank == 0 ? &monitor->record_writer.cursor : &monitor->resolver.cursor;
}

static uint64_t room(const struct monitor *monitor)
{
    return MARK_LOG_WORDS - (monitor->end.word - oldest(monitor)->word);
}

/* Rank 0 has the labels, so it writes the rows that it can't keep without waiting for their energy. */
static void give_up_oldest(struct monitor *monitor)
{
    int64_t end = oldest(monitor)->count + RESOLVER_ROWS;
    resolver_give_up(&monitor->resolver, end);
    monitor->given_up_to = end;
    if (monitor->topology->rank == 0)
        record_writer_write_unreduced(&monitor->record_writer);
}

static void make_room(struct monitor *monitor)
{
    /* Having waited in vain once, a node waits again only after the others have caught up. */
    const bool waits = monitor->batch_reduce.done >= monitor->given_up_to;
    const int64_t start = clock_now();
    for (int64_t now = start; room(monitor) < ROOM_TO_FREE; now = clock_now()) {
        bool meter_is_behind = monitor->resolver.cursor.count == monitor->batch_reduce.done;
        int64_t patience = meter_is_behind ? LONGEST_WAIT_FOR_METER : LONGEST_WAIT_FOR_OTHERS;
        if (!waits || now - start > patience) {
            give_up_oldest(monitor);
        } else {
            progress(monitor, now);
            if (room(monitor) < ROOM_TO_FREE)
                batch_reduce_pause(start);
        }
    }
}

static bool earns_precise_read(struct monitor *monitor, int64_t gap)
{
    monitor->precise_reads = min_i64(monitor->precise_reads + gap / PHASE_PER_PRECISE_READ, MOST_PRECISE_READS);
    return monitor->precise_reads > 0 && monitor->precise_reads--;
}

static int take_status(struct monitor *monitor)
{
    uint32_t faults = meter_take_faults(monitor->meter);
    if (faults & PM_MPI_FLAG_RESTART)
        return PM_MPI_BLADE_RESTART;
    return faults & (PM_MPI_FLAG_READ_ERROR | PM_MPI_FLAG_HUNG | PM_MPI_FLAG_GAP) ? PM_MPI_COUNTER_ERROR : PM_MPI_OK;
}

int64_t monitor_poll_length(struct monitor *monitor, int64_t gap)
{
    const int64_t now = monitor->end.mark.time;
    if (monitor->batch_reduce.done > monitor->done_before) {
        monitor->done_before = monitor->batch_reduce.done;
        monitor->last_done = now - gap;
    }
    return min_i64(gap / (now - monitor->last_done > OVERDUE ? GAP_PER_OVERDUE_POLL : GAP_PER_POLL), LONGEST_POLL);
}

int monitor_service(struct monitor *monitor, int64_t gap, int64_t poll_until)
{
    const int64_t start = monitor->end.mark.time;
    if (start >= monitor->next_meter_note) {
        meter_note_mark(monitor->meter, start, earns_precise_read(monitor, gap));
        monitor->next_meter_note = start + IDLE_SERVICE_PERIOD;
    }
    progress(monitor, start);

    for (int64_t now; batch_reduce_is_busy(&monitor->batch_reduce) && (now = clock_now()) < poll_until;) {
        batch_reduce_pause(start);
        progress(monitor, now);
    }
    if (room(monitor) < MARK_LOG_LONGEST_MARK)
        make_room(monitor);

    bool has_backlog = monitor->end.count - monitor->batch_reduce.done > RESOLVER_ROWS;
    monitor->next_service = clock_now() + (has_backlog ? BUSY_SERVICE_PERIOD : IDLE_SERVICE_PERIOD);
    monitor->full_at = oldest(monitor)->word + MARK_LOG_WORDS - MARK_LOG_LONGEST_MARK + 1;
    return take_status(monitor);
}

void monitor_end(struct monitor *monitor, int64_t rows, struct mark close_mark)
{
    phase_log_put(&monitor->phases, &close_mark);
    meter_note_mark(monitor->meter, close_mark.time, false);
    meter_end(monitor->meter, close_mark.time);
    monitor->closing = true;
    monitor->rows_before_close = rows;
    monitor->record_writer.close_mark = close_mark;
}

void monitor_finish_marks(struct monitor *monitor)
{
    batch_reduce_finish(&monitor->batch_reduce, monitor->rows_before_close);
}

void monitor_finish(struct monitor *monitor)
{
    batch_reduce_finish(&monitor->batch_reduce, monitor->rows_before_close + 1);
    record_writer_flush(&monitor->record_writer);
}

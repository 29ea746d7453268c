#include "library/mpi/monitor.h"

#include "common/base/backoff.h"

#include <unistd.h>

/* The time between services: with nothing under way, as a rule, and with a backlog of marks. */
#define QUIET_SERVICE_PERIOD (20 * MILLISECOND)
#define USUAL_SERVICE_PERIOD MILLISECOND
#define BUSY_SERVICE_PERIOD (50 * MICROSECOND)
#define WAKE_PERIOD (20 * MILLISECOND)
/* A nap at each stage of a batch would double its length, so a rank with a full log only yields for this long. */
#define USUAL_BATCH_TIME (2 * MILLISECOND)

/* Marks poll for longer once no row has been reduced for OVERDUE, but never for more than LONGEST_POLL. */
#define LONGEST_POLL (500 * MILLISECOND)
#define OVERDUE (800 * MILLISECOND)

/* A substep this long allows one read of the fast meters at a mark. Unused reads are saved up for short substeps. */
#define TIME_PER_READ (4 * MILLISECOND)

enum {
    MOST_SAVED_READS = 4,
    POLL_DIVISOR = 1000, /* a mark polls for the time since the last mark, divided by this */
    OVERDUE_POLL_DIVISOR = 100,
    GATHER_BYTES = 4 << 20,
    ROOM_TO_FREE = BATCH_ROWS, /* words of the mark log */
};

static void add_contributions(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        marked_contribution_add((struct marked_contribution *)in_out + i, (const struct marked_contribution *)in + i);
}

/* While the writer is behind, rank 0 offers no more rows, and so all nodes keep their rows. */
static int64_t count_ready(void *self, int64_t now)
{
    struct monitor *monitor = self;
    agent_link_watch(&monitor->agent, now);
    if (monitor->output && !writer_link_progress(&monitor->output->writer, now))
        return 0;
    return agent_link_rows_ready(&monitor->agent);
}

static void fill(void *self, const struct row_batch *batch)
{
    struct monitor *monitor = self;
    agent_link_take(&monitor->agent, batch->first, batch->count, batch->rows, batch->own_rows);
    if (monitor->has_peers)
        agent_link_label(&monitor->agent, batch->first, batch->count, batch->rows);
    /* Rank 0 still needs its marks, for their labels. */
    if (!monitor->output)
        agent_link_release_up_to(&monitor->agent, batch->first + batch->count);
}

static void peek(void *self, const struct row_batch *batch)
{
    const struct monitor *monitor = self;
    agent_link_peek(&monitor->agent, batch->first, batch->count, batch->rows);
    if (monitor->has_peers)
        agent_link_label(&monitor->agent, batch->first, batch->count, batch->rows);
}

/* The batch's last mark is the last that was released, unless marks have been dropped since. */
static void note_job_energy(struct monitor *monitor, const struct row_batch *batch)
{
    const struct agent_link *agent = &monitor->agent;
    const struct measures *last =
        &((const struct marked_contribution *)batch->rows)[batch->count - 1].contribution.measures;
    if (agent->released.count == batch->first + batch->count &&
        !(last->flags & (PM_MPI_FLAG_OVERRUN | PM_MPI_FLAG_MISSING_MARK)))
        latest_energy_set(monitor->job_energy, last, to_seconds(agent->released.mark.time - agent->begin));
}

static void deliver(void *self, const struct row_batch *batch)
{
    struct monitor *monitor = self;
    if (monitor->output)
        record_writer_put(&monitor->output->records, &(struct reduced_rows){.first = batch->first,
                                                                            .count = batch->count,
                                                                            .contributions = batch->rows,
                                                                            .own_rows = batch->own_rows});
    note_job_energy(monitor, batch);
}

int64_t monitor_node_batch(int nodes)
{
    return clamp_i64(GATHER_BYTES / 2 / ((int64_t)sizeof(struct node_record) * nodes), 8, BATCH_ROWS);
}

bool monitor_create(struct monitor *monitor, const struct topology *topology, struct output *output, bool per_node)
{
    *monitor = (struct monitor){.output = output, .has_peers = topology->nodes > 1};
    if (output)
        output->records.agent = &monitor->agent;
    const struct reduce_client client = {.self = monitor,
                                         .row_size = sizeof(struct marked_contribution),
                                         .own_row_size = per_node ? sizeof(struct node_record) : 0,
                                         .batch_rows = per_node ? monitor_node_batch(topology->nodes) : BATCH_ROWS,
                                         .add = add_contributions,
                                         .count_ready = count_ready,
                                         .fill = fill,
                                         .deliver = deliver,
                                         .peek = per_node ? NULL : peek};
    return batch_reduce_create(&monitor->reduce, topology->monitors, &client);
}

void monitor_destroy(struct monitor *monitor)
{
    batch_reduce_destroy(&monitor->reduce);
}

void monitor_begin(struct monitor *monitor, int64_t time, struct latest_energy *job_energy)
{
    monitor->job_energy = job_energy;
    monitor->saved_reads = MOST_SAVED_READS;
    monitor->last_reduced_time = time;
    monitor->agent.shm->job_pid = getpid();
    agent_link_begin(&monitor->agent, time);
}

void monitor_progress(struct monitor *monitor)
{
    batch_reduce_advance(&monitor->reduce, clock_now());
}

/* Free words in the mark log. */
static uint64_t room(const struct monitor *monitor)
{
    return MARK_LOG_WORDS - (monitor->agent.end.word - monitor->agent.released.word);
}

/* Drops the oldest marks from the log. Only rank 0 has the rows' labels, so it first writes those rows, without their
 * energy. */
static void drop_oldest_marks(struct monitor *monitor)
{
    monitor->dropped_below = monitor->agent.released.count + BATCH_ROWS;
    if (monitor->output)
        record_writer_put_unreduced(&monitor->output->records);
    else
        agent_link_release_up_to(&monitor->agent, monitor->dropped_below);
}

static void make_room(struct monitor *monitor)
{
    /* Having waited in vain once, a node waits again only after the others have caught up. */
    const bool waits = monitor->reduce.rows_reduced >= monitor->dropped_below;
    const int64_t start = clock_now();
    while (room(monitor) < ROOM_TO_FREE) {
        if (!waits || clock_now() - start > LONGEST_WAIT_FOR_OTHERS) {
            drop_oldest_marks(monitor);
        } else {
            monitor_progress(monitor);
            if (room(monitor) < ROOM_TO_FREE)
                back_off(start + USUAL_BATCH_TIME);
        }
    }
}

static bool take_saved_read(struct monitor *monitor, int64_t elapsed)
{
    monitor->saved_reads = min_i64(monitor->saved_reads + elapsed / TIME_PER_READ, MOST_SAVED_READS);
    if (monitor->saved_reads <= 0)
        return false;
    monitor->saved_reads--;
    return true;
}

static void nudge_agent(struct monitor *monitor, int64_t now, int64_t elapsed)
{
    struct agent_link *agent = &monitor->agent;
    if (agent->shm->has_fast_meter && now >= monitor->next_read && take_saved_read(monitor, elapsed)) {
        agent_link_notify(agent, AGENT_READ_NOW);
        monitor->next_read = now + USUAL_SERVICE_PERIOD;
    } else if (now >= monitor->next_wake && agent->end.count - agent->shm->resolved > MANY_MARKS) {
        agent_link_notify(agent, AGENT_WAKE);
        monitor->next_wake = now + WAKE_PERIOD;
    }
}

/* The status for faults since the last call, so that each is reported once. */
static int take_status(struct monitor *monitor)
{
    struct agent_shm *shm = monitor->agent.shm;
    const bool is_newly_lost = agent_link_is_lost(&monitor->agent) && !monitor->has_reported_lost_agent;
    const uint32_t faults = shm->faults ? atomic_exchange(&shm->faults, 0) : 0;
    monitor->has_reported_lost_agent |= is_newly_lost;
    if (faults & PM_MPI_FLAG_RESTART)
        return PM_MPI_BLADE_RESTART;
    return is_newly_lost || faults & (PM_MPI_FLAG_READ_ERROR | PM_MPI_FLAG_HUNG | PM_MPI_FLAG_GAP)
               ? PM_MPI_COUNTER_ERROR
               : PM_MPI_OK;
}

int64_t monitor_poll_length(struct monitor *monitor, int64_t elapsed)
{
    const int64_t now = monitor->agent.end.mark.time;
    if (monitor->reduce.rows_reduced > monitor->rows_seen_reduced) {
        monitor->rows_seen_reduced = monitor->reduce.rows_reduced;
        monitor->last_reduced_time = now - elapsed;
    }
    return min_i64(elapsed / (now - monitor->last_reduced_time > OVERDUE ? OVERDUE_POLL_DIVISOR : POLL_DIVISOR),
                   LONGEST_POLL);
}

static int64_t next_service_time(const struct monitor *monitor, bool has_other_work)
{
    const int64_t now = clock_now();
    if (monitor->agent.end.count - monitor->reduce.rows_reduced > BATCH_ROWS)
        return now + BUSY_SERVICE_PERIOD;
    if (has_other_work || batch_reduce_is_busy(&monitor->reduce) || monitor->agent.shm->has_fast_meter ||
        (monitor->output && monitor->output->writer.helper.connection.outgoing.size > 0))
        return now + USUAL_SERVICE_PERIOD;
    return clamp_i64(monitor->reduce.next_batch_time, now + USUAL_SERVICE_PERIOD, now + QUIET_SERVICE_PERIOD);
}

void monitor_plan_service(struct monitor *monitor, bool has_other_work)
{
    const struct agent_link *agent = &monitor->agent;
    monitor->next_service = next_service_time(monitor, has_other_work);
    monitor->service_at =
        min_size(agent->released.word + MARK_LOG_WORDS - MARK_LOG_LONGEST_MARK + 1, agent->end.word + BATCH_ROWS);
}

int monitor_service(struct monitor *monitor, int64_t elapsed, int64_t poll_until)
{
    const int64_t start = monitor->agent.end.mark.time;
    nudge_agent(monitor, start, elapsed);
    batch_reduce_advance(&monitor->reduce, start);
    while (batch_reduce_is_busy(&monitor->reduce) && clock_now() < poll_until) {
        back_off(start);
        monitor_progress(monitor);
    }
    if (room(monitor) < MARK_LOG_LONGEST_MARK)
        make_room(monitor);
    return take_status(monitor);
}

void monitor_finish(struct monitor *monitor)
{
    batch_reduce_finish(&monitor->reduce, monitor->agent.rows_before_close + 1);
}

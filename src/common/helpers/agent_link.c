/* Starts and watches the agent, and reads the rows that it gives. agent_tables.c has the rest of agent_link.h. */
#include "common/helpers/agent_link.h"

#include "common/base/cpu_time.h"
#include "common/base/text.h"
#include "common/settings/budgets.h"

#include <string.h>

#define CHECK_PERIOD (250 * MILLISECOND)
#define LONGEST_SILENCE (5 * SECOND)

/* The agent waits in turn for its readers, for its own sources, for their first values, and for its checks of them. */
#define LONGEST_START (15 * SECOND)

static void give_up(struct agent_link *link, const char *cause)
{
    /* The connection's buffers are kept, because the merge may still hold a piece of the agent's last message. */
    helper_kill(&link->helper);
    link->node.has_lost_agent = true;
    text_copy(link->node.problem, sizeof link->node.problem, cause);
    link->node_at_loss = link->node;
}

bool agent_link_open(struct agent_link *link, struct agent_start *start, int listener)
{
    *link = (struct agent_link){.helper = NO_HELPER,
                                .last_taken = contribution_unmeasured(),
                                .node_index = start->job.node_index,
                                .node = start->node};
    link->node.flags = PM_MPI_FLAG_NO_METER;
    text_copy(link->node.scope, sizeof link->node.scope, scope_name(SCOPE_NONE));
    link->shm = segment_create(sizeof *link->shm, &link->address);
    if (!link->shm)
        return false;
    link->shm->latest_contribution = contribution_unmeasured();
    link->shm->phases.is_kept = budget_keeps_windows(start->job.node_index, start->job.nodes);
    link->shm->phases.ring.current = LABEL_UNKNOWN;

    char problem[NOTE_SIZE] = "no memory can be shared with pm_mpi's agent";
    const struct helper_options options = {.program = AGENT_PROGRAM, .role = ROLE_NODE, .listener = listener};
    if (link->address.kind == SEGMENT_PRIVATE || start->node_shm.kind == SEGMENT_PRIVATE ||
        !helper_start(&link->helper, &options, problem, sizeof problem)) {
        give_up(link, problem);
        return true;
    }
    start->agent_shm = link->address;
    text_copy(start->sysfs_root, sizeof start->sysfs_root, settings_sysfs_root());
    connection_send(&link->helper.connection, AGENT_START, start, sizeof *start);
    link->busy_until = clock_now() + LONGEST_START;
    return true;
}

void agent_link_close(struct agent_link *link)
{
    helper_stop(&link->helper);
    segment_destroy(link->shm, &link->address);
    buffer_free(&link->sensors);
}

void agent_link_watch(struct agent_link *link, int64_t now)
{
    struct connection *connection = &link->helper.connection;
    if (agent_link_is_lost(link))
        return;
    connection_flush(connection);
    if (now - link->watchdog.last_check < CHECK_PERIOD && !connection->is_broken)
        return;
    const uint64_t heartbeat = link->shm->heartbeat;
    const int64_t silence =
        watchdog_check(&link->watchdog, now, heartbeat != link->heartbeat || now < link->busy_until);
    link->heartbeat = heartbeat;
    if (connection->is_broken || connection_has_ended(connection, 0))
        give_up(link, heartbeat > 0 ? "pm_mpi's agent was killed, or crashed" : "pm_mpi's agent ended as it started");
    else if (silence >= LONGEST_SILENCE)
        give_up(link, "pm_mpi's agent stopped answering");
}

void agent_link_start_idle(struct agent_link *link, int64_t duration)
{
    connection_send(&link->helper.connection, AGENT_MEASURE_IDLE, NULL, 0);
    link->busy_until = clock_now() + duration;
}

bool agent_link_has_idle_power(struct agent_link *link)
{
    agent_link_watch(link, clock_now());
    return clock_now() >= link->busy_until && (link->shm->has_idle_power || agent_link_is_lost(link));
}

void agent_link_add_process(struct agent_link *link, pid_t pid)
{
    struct job_processes *processes = &link->shm->processes;
    if (pid == 0 || processes->count == MAX_JOB_PROCESSES) {
        processes->lacks_some = true;
        return;
    }
    processes->list[processes->count].pid = pid;
    processes->list[processes->count].last_cpu_time_s = NAN;
    processes->count++;
}

void agent_link_note_leaving(struct agent_link *link, pid_t pid)
{
    struct job_processes *processes = &link->shm->processes;
    for (struct job_process *process = processes->list; process < processes->list + processes->count; process++)
        if (process->pid == pid && isnan(process->last_cpu_time_s))
            process->last_cpu_time_s = cpu_time_of_process(pid);
}

void agent_link_begin(struct agent_link *link, int64_t time)
{
    link->begin = link->shm->phases.begin = time;
    agent_link_log(link, (struct mark){.time = time, .step = -1, .substep = 1, .kind = KIND_OPEN});
    connection_send(&link->helper.connection, AGENT_BEGIN, &time, sizeof time);
}

void agent_link_notify(struct agent_link *link, enum message_type type)
{
    if (connection_flush(&link->helper.connection) == 0)
        connection_send(&link->helper.connection, type, NULL, 0);
}

void agent_link_end(struct agent_link *link, int64_t rows, struct mark close_mark)
{
    phase_log_put(&link->shm->phases, &close_mark);
    link->is_closing = true;
    link->close_mark = close_mark;
    link->rows_before_close = rows;
    connection_send(&link->helper.connection, AGENT_END, &(struct agent_end){.time = close_mark.time, .rows = rows},
                    sizeof(struct agent_end));
}

int64_t agent_link_rows_ready(const struct agent_link *link)
{
    if (link->is_closing && agent_link_has_ended(link))
        return link->rows_before_close + 1;
    const int64_t ready =
        agent_link_is_lost(link) ? link->end.count : max_i64(link->shm->resolved, link->released.count);
    return link->is_closing ? min_i64(ready, link->rows_before_close) : ready;
}

/* The contribution that stands for all further rows once the agent is lost. */
static struct contribution contribution_after_loss(const struct agent_link *link)
{
    const struct contribution *latest = &link->shm->latest_contribution;
    return contribution_held(latest, isnan(latest->measures.energy_j[COMPONENT_TOTAL]) ? PM_MPI_FLAG_NO_METER
                                                                                       : PM_MPI_FLAG_GAP);
}

/* Reads one row's contribution. `before` is that of the previous row. Returns the row's details, or NULL if the agent
 * did not measure the row. */
static const struct row_detail *read_row(const struct agent_link *link, int64_t row, int64_t resolved,
                                         const struct contribution *before, struct contribution *contribution)
{
    const struct agent_shm *shm = link->shm;
    const bool is_closing_row = link->is_closing && row == link->rows_before_close;
    if (is_closing_row && shm->has_ended) {
        *contribution = shm->closing_contribution;
        /* The node made more marks than there are rows, and the extra marks may have come anywhere among the others. */
        contribution->measures.flags |= link->end.count > link->rows_before_close ? PM_MPI_FLAG_MISMATCHED_MARK : 0;
        return &shm->closing_detail;
    }
    if (!is_closing_row && row >= link->released.count && row < resolved) {
        *contribution = shm->contributions[row % CONTRIBUTION_RING];
        return &shm->details[row % CONTRIBUTION_RING];
    }
    if (agent_link_is_lost(link) && (is_closing_row || row >= resolved))
        *contribution = contribution_after_loss(link);
    else
        *contribution =
            contribution_held(before, row < link->released.count ? PM_MPI_FLAG_OVERRUN : PM_MPI_FLAG_MISSING_MARK);
    return NULL;
}

/* Returns those of the rows' flags that the agent's own row of /nodes lacks. */
static uint32_t read_rows(const struct agent_link *link, int64_t first, int64_t count,
                          struct marked_contribution *contributions, struct node_record *own_rows)
{
    const int64_t resolved = link->shm->resolved;
    uint32_t held_flags = 0;
    for (int64_t i = 0; i < count; i++) {
        struct contribution *contribution = &contributions[i].contribution;
        const struct row_detail *detail = read_row(
            link, first + i, resolved, i > 0 ? &contributions[i - 1].contribution : &link->last_taken, contribution);
        second_host_trim_contribution(&link->second_host, &link->node, contribution);
        held_flags |=
            contribution->measures.flags & (detail ? PM_MPI_FLAG_OVERRUN | PM_MPI_FLAG_MISMATCHED_MARK : UINT32_MAX);
        contributions[i].ones = contributions[i].zeros = 0;
        if (!own_rows)
            continue;
        if (detail)
            own_rows[i] = (struct node_record){.record.time_s = detail->time_s, .gauges = detail->gauges};
        else
            table_blank_row(&node_records_table, &own_rows[i]);
        own_rows[i].node = link->node_index;
        own_rows[i].rank = link->node.rank;
        own_rows[i].record.measures = contribution->measures;
    }
    return held_flags;
}

void agent_link_peek(const struct agent_link *link, int64_t first, int64_t count,
                     struct marked_contribution *contributions)
{
    read_rows(link, first, count, contributions, NULL);
}

void agent_link_take(struct agent_link *link, int64_t first, int64_t count, struct marked_contribution *contributions,
                     struct node_record *own_rows)
{
    link->held_flags |= read_rows(link, first, count, contributions, own_rows);
    link->last_taken = contributions[count - 1].contribution;
}

void agent_link_label(const struct agent_link *link, int64_t first, int64_t count,
                      struct marked_contribution *contributions)
{
    const int64_t end = min_i64(link->end.count, link->is_closing ? link->rows_before_close : INT64_MAX);
    for (struct mark_cursor cursor = link->released; cursor.count < min_i64(end, first + count);) {
        const int64_t row = cursor.count;
        mark_log_next(link->shm->marks, &cursor);
        if (row >= first)
            marked_contribution_label(&contributions[row - first], &cursor.mark);
    }
}

void agent_link_release(struct agent_link *link, const struct mark_cursor *cursor)
{
    const int64_t room_until = link->released.count + CONTRIBUTION_RING;
    link->released = *cursor;
    agent_shm_release(link->shm, cursor);
    /* The agent may have stopped for lack of room in the ring of contributions. */
    if (link->end.count >= room_until)
        agent_link_notify(link, AGENT_WAKE);
}

void agent_link_release_up_to(struct agent_link *link, int64_t count)
{
    struct mark_cursor cursor = link->released;
    while (cursor.count < min_i64(count, link->end.count))
        mark_log_next(link->shm->marks, &cursor);
    agent_link_release(link, &cursor);
}

int64_t agent_link_seconds_ready(const struct agent_link *link)
{
    if (agent_link_is_lost(link))
        return agent_link_run_length(link) / SECOND;
    return link->shm->seconds.count;
}

bool agent_link_read_second(const struct agent_link *link, int64_t second, struct measures *measures)
{
    if (second < link->shm->seconds.count)
        return second_log_read(&link->shm->seconds, second, measures);
    *measures = contribution_after_loss(link).measures;
    return true;
}

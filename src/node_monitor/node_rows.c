#include "node_monitor/node_rows.h"

#include "common/base/text.h"

#include <string.h>

/* Past MOST_UNWRITTEN_BYTES no more rows are taken, so marks pile up until the rank that makes them drops some. */
enum { MOST_UNWRITTEN_BYTES = 256 << 20, ROWS_AT_ONCE = 256 };

#define POLL_PERIOD MILLISECOND

void node_rows_measure_idle(struct node_rows *rows, int64_t duration)
{
    agent_link_start_idle(&rows->agent, duration);
    while (!agent_link_has_idle_power(&rows->agent))
        rows->wait(max_i64(rows->agent.busy_until, clock_now() + POLL_PERIOD));
}

static int64_t marks_logged(const struct node_rows *rows)
{
    return rows->agent.end.count - 1;
}

static void log_marks(struct node_rows *rows)
{
    struct agent_link *agent = &rows->agent;
    const int64_t put = rows->shm->marks_put, first = marks_logged(rows);
    while (marks_logged(rows) < put &&
           agent->end.word - agent->released.word < MARK_LOG_WORDS - MARK_LOG_LONGEST_MARK) {
        const struct mark mark = rows->shm->marks[marks_logged(rows) % RUN_MARKS];
        for (; (rows->seconds_passed + 1) * SECOND < mark.time - agent->begin; rows->seconds_passed++)
            rows->marks_before[rows->seconds_passed % SECONDS_KEPT] = marks_logged(rows);
        agent_link_log(agent, mark);
    }
    if (marks_logged(rows) == first)
        return;
    rows->shm->marks_taken = marks_logged(rows);
    if (rows->shm->wants_each_mark)
        agent_link_notify(agent, AGENT_READ_NOW);
    else if (agent->end.count - agent->shm->resolved > MANY_MARKS)
        agent_link_notify(agent, AGENT_WAKE);
}

static void take_rows(struct node_rows *rows, int64_t count)
{
    struct agent_link *agent = &rows->agent;
    struct marked_contribution contributions[ROWS_AT_ONCE];
    struct node_record own_rows[ROWS_AT_ONCE];
    struct mark_cursor cursor = agent->released;
    agent_link_take(agent, rows->rows_taken, count, contributions, rows->has_gauges ? own_rows : NULL);
    for (int64_t i = 0; i < count; i++) {
        const struct mark *mark = cursor.count < agent->end.count ? &cursor.mark : &agent->close_mark;
        if (cursor.count < agent->end.count)
            mark_log_next(agent->shm->marks, &cursor);
        const struct part_row row = {.tag = PART_ROW_TAG,
                                     .end_tag = PART_ROW_TAG,
                                     .kind = mark->kind,
                                     .step = mark->step,
                                     .substep = mark->substep,
                                     .time_s = to_seconds(mark->time - agent->begin),
                                     .contribution = contributions[i].contribution,
                                     .gauges =
                                         rows->has_gauges ? own_rows[i].gauges : (struct gauges){.power_cap_w = NAN}};
        if (mark->kind == KIND_OPEN)
            rows->opening = row;
        else if (mark->kind == KIND_CLOSE)
            rows->closing = row;
        else
            buffer_append(&rows->unwritten.marks, &row, part_row_size(rows->has_gauges));
    }
    rows->rows_taken += count;
    agent_link_release(agent, &cursor);
}

/* A second that the part does not keep is still written, so that a killed job has it, and the next overwrites it. */
static void take_second(struct node_rows *rows, int64_t index)
{
    struct unwritten *unwritten = &rows->unwritten;
    struct part_row row = {.tag = PART_ROW_TAG,
                           .end_tag = PART_ROW_TAG,
                           .kind = KIND_TIMED,
                           .step = index < rows->seconds_passed ? rows->marks_before[index % SECONDS_KEPT]
                                                                : marks_logged(rows),
                           .time_s = (double)(index + 1),
                           .contribution.cores_j = NAN};
    if (!agent_link_read_second(&rows->agent, index, &row.contribution.measures))
        return;
    if (unwritten->last_second_is_provisional && unwritten->seconds.size > 0)
        unwritten->seconds.size -= part_row_size(false);
    row.contribution.measures.flags |= rows->skipped_flags;
    unwritten->last_second_is_provisional = !part_keeps_second(index + 1, rows->nodes);
    rows->skipped_flags = unwritten->last_second_is_provisional ? row.contribution.measures.flags : 0;
    buffer_append(&unwritten->seconds, &row, part_row_size(false));
}

void node_rows_advance(struct node_rows *rows)
{
    struct agent_link *agent = &rows->agent;
    agent_link_watch(agent, clock_now());
    if (!agent->is_closing)
        log_marks(rows);
    for (int64_t count; (count = min_i64(agent_link_rows_ready(agent) - rows->rows_taken, ROWS_AT_ONCE)) > 0 &&
                        (agent->is_closing || rows->unwritten.marks.size < MOST_UNWRITTEN_BYTES);)
        take_rows(rows, count);
    while (rows->seconds_taken < agent_link_seconds_ready(agent))
        take_second(rows, rows->seconds_taken++);
}

void node_rows_end(struct node_rows *rows)
{
    struct agent_link *agent = &rows->agent;
    node_rows_advance(rows);
    while (marks_logged(rows) < rows->shm->marks_put && rows->unwritten.marks.size < MOST_UNWRITTEN_BYTES) {
        rows->wait(clock_now() + POLL_PERIOD);
        node_rows_advance(rows);
    }
    agent_link_end(agent, agent->end.count, (struct mark){.time = clock_now(), .substep = 1, .kind = KIND_CLOSE});
    while (rows->rows_taken <= agent->rows_before_close) {
        rows->wait(clock_now() + POLL_PERIOD);
        node_rows_advance(rows);
    }
}

static void list_counts(struct node_rows *rows, bool has_closed, struct buffer *pieces)
{
    const size_t width = rows->count_width;
    const int64_t open_rows = min_i64(rows->agent.end.count, COUNT_CELLS / (int64_t)(width + 1));
    const struct piece piece =
        piece_of_sized_rows(TABLE_PAPI_COUNTERS, 0, NULL, (size_t)(open_rows + has_closed), width * sizeof(double));
    if (!buffer_reserve(pieces, pieces->size + sizeof piece.head + piece_size(&piece)))
        return;
    buffer_append(pieces, &piece.head, sizeof piece.head);
    for (int64_t row = 0; row < open_rows + has_closed; row++) {
        double values[MAX_COUNTERS];
        count_sums_read(rows->counts, row < open_rows ? row : CLOSING_COUNTS, rows->ranks, values, width);
        buffer_append(pieces, values, piece.head.row_size);
    }
}

/* A checkpoint round has no /sensors, but a part's tables must stand alone, so the last known rows are added. */
static void list_node(struct node_rows *rows, enum table_round round, struct buffer *pieces)
{
    const struct buffer *kept = &rows->agent.sensors;
    struct node_row node = rows->agent.node;
    if (rows->late_problem && !node.problem[0] && strcmp(node.scope, scope_name(SCOPE_NODE)) != 0)
        text_copy(node.problem, sizeof node.problem, rows->late_problem);
    const struct piece sensors = piece_of(TABLE_SENSORS, 0, kept->bytes, kept->size / sizeof(struct sensor_row)),
                       own = piece_of(TABLE_NODES, 0, &node, 1);
    if (round == ROUND_CHECKPOINT)
        piece_append(pieces, &sensors);
    piece_append(pieces, &own);
}

void node_rows_list_tables(struct node_rows *rows, enum table_round round, struct buffer *pieces)
{
    struct piece piece;
    agent_link_request_tables(&rows->agent, &(struct table_request){.round = round, .clock.rate = 1});
    for (enum fetch fetched; (fetched = agent_link_fetch_piece(&rows->agent, &piece)) != FETCH_DONE;) {
        if (fetched == FETCH_LATER) {
            connection_wait(&rows->agent.helper.connection, clock_now() + 10 * POLL_PERIOD);
            rows->wait(0);
        } else if (piece.head.table == TABLE_NODES) {
            list_node(rows, round, pieces);
        } else {
            if (piece.head.table == TABLE_OVERHEAD)
                ((struct overhead_row *)piece.rows)->helpers_s += own_cpu_time_s();
            piece_append(pieces, &piece);
        }
    }
    if (rows->counts && (round == ROUND_CHECKPOINT || round == ROUND_FINAL))
        list_counts(rows, round == ROUND_FINAL, pieces);
}

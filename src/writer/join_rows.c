/* The first node's marks and the job's whole seconds make the rows. They are taken a block at a time, and every part
 * adds its contribution to the block, so that memory grows with neither the nodes nor the marks. */
#include "writer/join_rows.h"

#include "writer/write_queue.h"

#include <stdlib.h>

enum { BLOCK_ROWS = 1 << 16, NODE_ROWS_BYTES = 32 << 20 };

/* A second that a mark follows this soon gets no row, so that timed rows fill only long waits between marks. */
#define SOON_S 0.5

struct job_row {
    struct record record;
    struct contribution sum;
    int64_t marks_before;
    bool is_ambiguous; /* a second that follows different marks on different nodes; it gets no row */
};

struct joiner {
    const struct join_nodes *nodes;
    const struct counter_table *counters;
    int64_t marks, next_second; /* the marks so far, and the next second that may get a row */
    int64_t last_step, rows, untimed_rows, mismatched_marks;
    bool has_closed;
    struct record last;

    size_t capacity, count; /* of the block */
    int64_t first_mark;
    struct job_row *block;
    struct part_row *own_marks, *own_seconds; /* of the part at hand */
    struct node_record *node_rows;            /* for each row and node; NULL without PM_MPI_PER_NODE */
};

static void add_row(struct joiner *joiner, double time_s, int64_t step, int32_t substep, int32_t kind)
{
    joiner->block[joiner->count++] =
        (struct job_row){.record = {.time_s = time_s, .step = step, .substep = substep, .kind = kind},
                         .sum = contribution_unmeasured(),
                         .marks_before = joiner->marks};
    joiner->last_step = step;
}

/* Adds timed rows up to `until_s`. Returns whether the block has room for another row. */
static bool add_seconds(struct joiner *joiner, double until_s)
{
    for (; (double)joiner->next_second <= until_s && joiner->count < joiner->capacity; joiner->next_second++)
        if (part_keeps_second(joiner->next_second, (int)joiner->nodes->count) ||
            (!joiner->nodes->have_ended && (double)joiner->next_second + 1 > joiner->nodes->end_s))
            add_row(joiner, (double)joiner->next_second, joiner->last_step, 0, KIND_TIMED);
    return joiner->count < joiner->capacity;
}

/* How many marks to join. A running node that has yet to write a mark would look as if it had missed that mark. */
static int64_t count_marks(const struct join_nodes *nodes)
{
    int64_t marks = nodes->list[0].part.marks;
    for (const struct join_node *node = nodes->list; node < nodes->list + nodes->count; node++)
        if (!part_is_finished(&node->part) && !node->is_lost && node->part.marks > 0)
            marks = min_i64(marks, node->part.marks);
    return marks;
}

static void lay_out_block(struct joiner *joiner, int64_t all_marks)
{
    const struct join_nodes *nodes = joiner->nodes;
    const struct join_node *first = nodes->list;
    joiner->count = 0;
    joiner->first_mark = joiner->marks;
    if (joiner->next_second == 0) {
        add_row(joiner, 0, -1, 1, KIND_OPEN);
        joiner->next_second = 1;
    }
    /* One mark more than fits is read, so that only the true end of the marks leaves room in the block. */
    const size_t wanted = (size_t)min_i64(all_marks - joiner->marks, (int64_t)joiner->capacity + 1),
                 count = part_read_marks(&first->part, joiner->marks, wanted, joiner->own_marks);
    for (const struct part_row *mark = joiner->own_marks; mark < joiner->own_marks + count; mark++) {
        const double time_s = first->start_s + mark->time_s;
        if (!add_seconds(joiner, time_s - SOON_S))
            return;
        add_row(joiner, time_s, mark->step, mark->substep, mark->kind);
        joiner->marks++;
        joiner->next_second = (int64_t)time_s + 1;
    }
    if (!add_seconds(joiner, nodes->end_s))
        return;
    if (nodes->have_ended)
        add_row(joiner, nodes->end_s, (int64_t)((uint64_t)joiner->last_step + 1), 1, KIND_CLOSE);
    joiner->has_closed = true;
}

static double blend(double from, double to, double fraction)
{
    return isnan(from) ? to * fraction : from + (to - from) * fraction;
}

/* The node's contribution at a time on its own clock, interpolated between its `seconds`. `next` is the first of
 * those that may come later, and only rises. */
static struct contribution contribution_at(const struct join_node *node, const struct part_row *seconds, size_t count,
                                           size_t *next, double time_s)
{
    const struct part *part = &node->part;
    if (time_s < 0)
        return contribution_held(&part->facts.opening.contribution, 0);
    if (time_s > part->last.time_s + 1e-6) {
        if (!node->is_lost)
            return contribution_held(&part->last.contribution, 0);
        const bool was_measured = !isnan(part->last.contribution.measures.energy_j[COMPONENT_TOTAL]);
        return contribution_held(&part->last.contribution, was_measured ? PM_MPI_FLAG_GAP : PM_MPI_FLAG_NO_METER);
    }
    while (*next < count && seconds[*next].time_s < time_s)
        ++*next;
    const struct part_row *before = *next > 0 ? &seconds[*next - 1] : &part->facts.opening,
                          *after = *next < count ? &seconds[*next] : &part->last;
    const double fraction = after->time_s > time_s ? (time_s - before->time_s) / (after->time_s - before->time_s) : 1;
    struct contribution contribution = after->contribution;
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const struct measures *earlier = &before->contribution.measures;
        contribution.measures.energy_j[component] =
            blend(earlier->energy_j[component], contribution.measures.energy_j[component], fraction);
        /* Power is that of a moment, so the nearer row gives it. */
        if (fraction < 0.5 && !isnan(earlier->power_w[component]) && !isnan(contribution.measures.power_w[component]))
            contribution.measures.power_w[component] = earlier->power_w[component];
    }
    return contribution;
}

static void keep_node_row(struct joiner *joiner, size_t row, const struct join_node *node, const struct part_row *own,
                          const struct contribution *contribution)
{
    const size_t index = (size_t)(node - joiner->nodes->list);
    struct node_record *out = &joiner->node_rows[row * joiner->nodes->count + index];
    table_blank_row(&node_records_table, out);
    out->node = (int32_t)index;
    out->rank = node->part.facts.node.rank;
    out->record = joiner->block[row].record;
    out->record.time_s = own ? own->time_s : NAN;
    out->record.measures = contribution->measures;
    if (own && node->part.facts.has_gauges)
        out->gauges = own->gauges;
}

/* A part that is cut short has fewer marks through no fault of the program's. */
static bool has_more_marks(const struct part *part, const struct part *first)
{
    return part->marks > first->marks && part_is_finished(first) && !first->facts.was_cut_short;
}

/* Flags a node whose mark is missing or differs from the job's row. `own` is NULL if the node has no row there. */
static uint32_t flags_of_pairing(const struct joiner *joiner, const struct join_node *node, const struct part_row *own,
                                 const struct record *row)
{
    if (row->kind == KIND_OPEN || row->kind == KIND_TIMED)
        return 0;
    if (row->kind == KIND_CLOSE)
        return has_more_marks(&node->part, &joiner->nodes->list[0].part) ? PM_MPI_FLAG_MISMATCHED_MARK : 0;
    if (!own)
        return node->is_lost ? 0 : PM_MPI_FLAG_MISSING_MARK;
    const bool is_same = own->step == row->step && own->substep == row->substep && own->kind == row->kind;
    return is_same ? 0 : PM_MPI_FLAG_MISMATCHED_MARK;
}

static void add_node(struct joiner *joiner, const struct join_node *node)
{
    const struct part *part = &node->part;
    const size_t marks =
        part_read_marks(part, joiner->first_mark, (size_t)(joiner->marks - joiner->first_mark), joiner->own_marks);
    const size_t seconds = part_read_seconds(part, joiner->own_seconds);
    size_t next = 0;
    for (size_t i = 0; i < joiner->count; i++) {
        struct job_row *row = &joiner->block[i];
        const int32_t kind = row->record.kind;
        const size_t mark = (size_t)(row->marks_before - joiner->first_mark);
        const bool is_mark = kind != KIND_OPEN && kind != KIND_TIMED && kind != KIND_CLOSE;
        const struct part_row *own = NULL;
        if (kind == KIND_OPEN)
            own = &part->facts.opening;
        else if (kind == KIND_CLOSE && part_is_finished(part))
            own = &part->facts.closing;
        else if (is_mark && mark < marks)
            own = &joiner->own_marks[mark];
        const double time_s = kind == KIND_CLOSE ? INFINITY : row->record.time_s - node->start_s;
        struct contribution contribution =
            own ? own->contribution : contribution_at(node, joiner->own_seconds, seconds, &next, time_s);
        second_host_trim_contribution(&node->second_host, &part->facts.node, &contribution);
        contribution.measures.flags |= flags_of_pairing(joiner, node, own, &row->record);
        if (kind == KIND_TIMED && next < seconds && joiner->own_seconds[next].time_s == time_s)
            row->is_ambiguous |= joiner->own_seconds[next].step != min_i64(row->marks_before, part->marks);
        contribution_add(&row->sum, &contribution);
        if (joiner->node_rows)
            keep_node_row(joiner, i, node, own, &contribution);
    }
}

static void queue_row(struct joiner *joiner, size_t index)
{
    static const double no_reset[SUM_COUNT];
    struct job_row *row = &joiner->block[index];
    const size_t nodes = joiner->nodes->count;
    row->record.measures = row->sum.measures;
    measures_keep_rising(&row->record.measures, &joiner->last.measures);
    joiner->last = row->record;
    const struct piece piece = piece_of(TABLE_RECORDS, 0, &row->record, 1);
    write_queue_append(&piece);
    joiner->rows++;
    if (row->record.kind == KIND_TIMED)
        return;
    joiner->untimed_rows++;
    joiner->mismatched_marks +=
        row->record.kind != KIND_CLOSE && row->record.measures.flags & PM_MPI_FLAG_MISMATCHED_MARK;
    if (joiner->counters->whole.column_count > COUNTER_LABELS) {
        double served[sizeof(struct counter_row) / sizeof(double) + MAX_COUNTERS] = {0};
        counter_table_serve(joiner->counters, &row->record, row->sum.cores_j, no_reset, served);
        const struct piece counters =
            piece_of_sized_rows(TABLE_SERVED_COUNTERS, 0, served, 1, joiner->counters->served.row_size);
        write_queue_append(&counters);
    }
    if (joiner->node_rows) {
        for (size_t node = 0; node < nodes; node++)
            joiner->node_rows[index * nodes + node].row = joiner->rows - 1;
        const struct piece node_rows = piece_of(TABLE_NODE_RECORDS, 0, &joiner->node_rows[index * nodes], nodes);
        write_queue_append(&node_rows);
    }
}

static void queue_block(struct joiner *joiner)
{
    join_nodes_await_queue(joiner->nodes);
    write_queue_lock();
    if (joiner->rows == 0) {
        write_queue_restart(TABLE_RECORDS);
        if (joiner->counters->whole.column_count > COUNTER_LABELS)
            write_queue_restart(TABLE_SERVED_COUNTERS);
        if (joiner->node_rows)
            write_queue_restart(TABLE_NODE_RECORDS);
    }
    for (size_t i = 0; i < joiner->count; i++)
        if (!joiner->block[i].is_ambiguous)
            queue_row(joiner, i);
    write_queue_unlock();
}

static bool allocate(struct joiner *joiner, int64_t marks)
{
    const struct join_nodes *nodes = joiner->nodes;
    const bool per_node = nodes->count > 0 && nodes->list[0].part.facts.has_gauges;
    int64_t most_seconds = 0;
    for (size_t i = 0; i < nodes->count; i++)
        most_seconds = max_i64(most_seconds, nodes->list[i].part.seconds);
    joiner->capacity = (size_t)min_i64(marks + (int64_t)nodes->end_s + 3, BLOCK_ROWS);
    if (per_node) {
        joiner->capacity = min_size(joiner->capacity, 2 + NODE_ROWS_BYTES / (nodes->count * sizeof *joiner->node_rows));
        joiner->node_rows = malloc(joiner->capacity * nodes->count * sizeof *joiner->node_rows);
    }
    joiner->block = malloc(joiner->capacity * sizeof *joiner->block);
    joiner->own_marks = malloc((joiner->capacity + 1) * sizeof *joiner->own_marks);
    joiner->own_seconds = malloc((size_t)(most_seconds + 1) * sizeof *joiner->own_seconds);
    return joiner->block && joiner->own_marks && joiner->own_seconds && (joiner->node_rows || !per_node);
}

int64_t join_rows(const struct join_nodes *nodes, const struct counter_table *counters, struct joined_run *joined)
{
    struct joiner joiner = {.nodes = nodes, .counters = counters};
    const int64_t marks = count_marks(nodes);
    const bool has_memory = allocate(&joiner, marks);
    table_blank_row(&records_table, &joiner.last);
    while (has_memory && !joiner.has_closed) {
        lay_out_block(&joiner, marks);
        for (size_t i = 0; i < nodes->count; i++, nodes->note_progress())
            add_node(&joiner, &nodes->list[i]);
        queue_block(&joiner);
    }
    joined->last = joiner.last;
    joined->mismatched_marks = joiner.mismatched_marks;
    free(joiner.block);
    free(joiner.own_marks);
    free(joiner.own_seconds);
    free(joiner.node_rows);
    return has_memory ? joiner.untimed_rows : -1;
}

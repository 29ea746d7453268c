#include "common/output/record_writer.h"

#include <stdlib.h>

bool record_writer_create(struct record_writer *records, struct writer_link *writer,
                          const struct counter_table *counters, int nodes, size_t node_batch)
{
    const bool has_counters = counters->whole.column_count > COUNTER_LABELS;
    *records = (struct record_writer){.writer = writer, .counters = counters, .nodes = nodes, .last_cores_j = NAN};
    table_blank_row(&records_table, &records->last);
    records->records = malloc(BATCH_ROWS * sizeof *records->records);
    records->node_records = node_batch ? malloc(node_batch * (size_t)nodes * sizeof *records->node_records) : NULL;
    records->counter_rows = has_counters ? calloc(BATCH_ROWS, counters->whole.row_size) : NULL;
    return records->records && (records->node_records || !node_batch) && (records->counter_rows || !has_counters);
}

void record_writer_destroy(struct record_writer *records)
{
    free(records->records);
    free(records->node_records);
    free(records->counter_rows);
}

/* The gathered rows come node by node; the file has them mark by mark. */
static void label_node_rows(struct record_writer *records, const struct reduced_rows *reduced, int64_t mark,
                            size_t slot)
{
    const struct record *labels = &records->records[slot];
    struct node_record *out = records->node_records + slot * (size_t)records->nodes;
    for (int node = 0; node < records->nodes; node++, out++) {
        *out = reduced->own_rows[node * reduced->count + mark];
        out->row = records->rows + (int64_t)slot;
        out->record.step = labels->step;
        out->record.substep = labels->substep;
        out->record.kind = labels->kind;
        out->record.measures.flags |= labels->measures.flags & PM_MPI_FLAG_MISMATCHED_MARK;
    }
}

static void note_reset(struct record_writer *records, const struct contribution *contribution)
{
    for (int sum = 0; sum < SUM_COUNT; sum++)
        records->reset_j[sum] = add_measured(contribution_joules(contribution, sum), 0);
    records->next_flags |= contribution->measures.flags;
}

static void send_rows(struct record_writer *records, size_t count, bool has_node_rows)
{
    writer_link_put(records->writer, piece_of(TABLE_RECORDS, 0, records->records, count));
    if (records->counter_rows)
        writer_link_put(records->writer, piece_of_sized_rows(TABLE_SERVED_COUNTERS, 0, records->counter_rows, count,
                                                             records->counters->served.row_size));
    if (has_node_rows)
        writer_link_put(records->writer,
                        piece_of(TABLE_NODE_RECORDS, 0, records->node_records, count * (size_t)records->nodes));
    records->rows += (int64_t)count;
}

/* Writes the rows that are not written yet. `stride` is 1, or 0 to give every row the first contribution. */
static void write_marks(struct record_writer *records, const struct reduced_rows *reduced, size_t stride)
{
    struct agent_link *agent = records->agent;
    struct mark_cursor cursor = agent->released;
    const struct record *before = &records->last;
    size_t slot = 0;
    for (int64_t i = records->marks_written - reduced->first; i < reduced->count; i++) {
        const struct marked_contribution *sum = reduced->contributions + (size_t)i * stride;
        const struct contribution *contribution = &sum->contribution;
        const struct mark *mark = &agent->close_mark;
        if (cursor.count < agent->end.count) {
            mark_log_next(agent->shm->marks, &cursor);
            mark = &cursor.mark;
        }
        if (marked_contribution_is_mismatched(sum)) {
            records->mismatched_marks++;
            records->next_flags |= PM_MPI_FLAG_MISMATCHED_MARK;
        }
        if (mark->kind == KIND_RESET) {
            note_reset(records, contribution);
            continue;
        }
        struct record *record = &records->records[slot];
        *record = (struct record){.time_s = to_seconds(mark->time - agent->begin),
                                  .step = mark->step,
                                  .substep = mark->substep,
                                  .kind = mark->kind,
                                  .measures = contribution->measures};
        record->measures.flags |= records->next_flags;
        records->next_flags = 0;
        measures_keep_rising(&record->measures, &before->measures);
        records->last_cores_j = contribution->cores_j;
        if (records->counter_rows)
            counter_table_serve(records->counters, record, contribution->cores_j, records->reset_j,
                                records->counter_rows + slot * records->counters->served.row_size);
        if (reduced->own_rows)
            label_node_rows(records, reduced, i, slot);
        before = record;
        slot++;
    }
    records->last = *before;
    records->marks_written = reduced->first + reduced->count;
    agent_link_release(agent, &cursor);
    send_rows(records, slot, reduced->own_rows != NULL);
}

void record_writer_put(struct record_writer *records, const struct reduced_rows *reduced)
{
    if (reduced->first + reduced->count > records->marks_written)
        write_marks(records, reduced, 1);
}

void record_writer_put_unreduced(struct record_writer *records)
{
    const struct contribution last = {.measures = records->last.measures, .cores_j = records->last_cores_j};
    const struct marked_contribution held = {.contribution = contribution_held(&last, PM_MPI_FLAG_OVERRUN)};
    write_marks(records,
                &(struct reduced_rows){.first = records->marks_written, .count = BATCH_ROWS, .contributions = &held},
                0);
}

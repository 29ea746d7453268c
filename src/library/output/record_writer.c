#include "library/output/record_writer.h"

#include <stdlib.h>

/* Opening the file costs as much as writing a batch, so full ones are saved up. */
enum { HELD_ROWS = 5 * RESOLVER_ROWS };

bool record_writer_create(struct record_writer *record_writer, const struct counter_table *counters, int nodes,
                          size_t node_batch)
{
    const bool has_counters = counters->whole.column_count > COUNTER_LABELS;
    *record_writer = (struct record_writer){.counters = counters, .nodes = nodes, .last_cores_j = NAN};
    table_blank_row(&records_table, &record_writer->last);
    record_writer->records = malloc(HELD_ROWS * sizeof *record_writer->records);
    record_writer->node_records =
        node_batch ? malloc(node_batch * (size_t)nodes * sizeof *record_writer->node_records) : NULL;
    record_writer->counter_rows = has_counters ? calloc(RESOLVER_ROWS, counters->whole.row_size) : NULL;
    return record_writer->records && (record_writer->node_records || !node_batch) &&
           (record_writer->counter_rows || !has_counters);
}

void record_writer_destroy(struct record_writer *record_writer)
{
    free(record_writer->records);
    free(record_writer->node_records);
    free(record_writer->counter_rows);
}

static double sum_of(const struct measures *measures, double cores_j, int sum)
{
    return sum == SUM_CORES ? cores_j : measures->energy_j[sum];
}

static void serve_counters(struct record_writer *record_writer, const struct record *record, double cores_j,
                           size_t slot)
{
    const struct table *table = &record_writer->counters->served;
    char *row = record_writer->counter_rows + slot * table->row_size;
    *(struct counter_row *)row = (struct counter_row){record->time_s, record->step, record->substep, record->kind};
    for (size_t i = COUNTER_LABELS; i < table->column_count; i++) {
        const struct served_counter *counter = record_writer->counters->served_by[i];
        *(double *)(row + table->columns[i].offset) =
            counter->is_power ? record->measures.power_w[counter->sum]
                              : sum_of(&record->measures, cores_j, counter->sum) - record_writer->reset_j[counter->sum];
    }
}

/* The gathered rows come node by node; the file has them mark by mark. */
static void label_node_rows(struct record_writer *record_writer, const struct batch_reduce_batch *batch, int64_t mark,
                            size_t slot)
{
    const struct record *labels = &record_writer->records[slot];
    struct node_record *out = record_writer->node_records + slot * (size_t)record_writer->nodes;
    for (int node = 0; node < record_writer->nodes; node++, out++) {
        *out = ((const struct node_record *)batch->own_rows)[node * batch->count + mark];
        out->row = (int64_t)(record_writer->rows + slot);
        out->record.step = labels->step;
        out->record.substep = labels->substep;
        out->record.kind = labels->kind;
    }
}

static void note_reset(struct record_writer *record_writer, const struct share *share)
{
    for (int sum = 0; sum < SUM_COUNT; sum++)
        record_writer->reset_j[sum] = add_measured(sum_of(&share->measures, share->cores_j, sum), 0);
    record_writer->reset_flags |= share->measures.flags;
}

/* Sums are taken in varying order, so rounding alone could make energy fall. */
static inline void keep_rising(struct measures *measures, const struct measures *before)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (isless(measures->energy_j[figure], before->energy_j[figure]))
            measures->energy_j[figure] = before->energy_j[figure];
}

static void write_rows(struct record_writer *record_writer, bool has_node_rows)
{
    const size_t rows = record_writer->unwritten;
    struct rows pieces[3] = {{&records_table, record_writer->rows, rows, record_writer->records, NULL}};
    size_t count = 1, node_rows = has_node_rows ? rows * (size_t)record_writer->nodes : 0;
    if (record_writer->counter_rows)
        pieces[count++] =
            (struct rows){&record_writer->counters->whole, record_writer->rows - record_writer->timed_rows, rows,
                          record_writer->counter_rows, &record_writer->counters->served};
    if (node_rows)
        pieces[count++] =
            (struct rows){&node_records_table, record_writer->node_rows, node_rows, record_writer->node_records, NULL};
    writer_write(record_writer->writer, pieces, count, NULL);
    record_writer->rows += rows;
    record_writer->unwritten = 0;
    record_writer->node_rows += node_rows;
}

void record_writer_flush(struct record_writer *record_writer)
{
    if (record_writer->unwritten > 0)
        write_rows(record_writer, false);
}

/* Writes marks [from, batch->count) of a batch. With a stride of 0, all have the same share. */
static void write_marks(struct record_writer *record_writer, const struct batch_reduce_batch *batch, int64_t from,
                        size_t stride)
{
    struct mark_cursor cursor = record_writer->cursor;
    const struct record *before = &record_writer->last;
    size_t slot = record_writer->unwritten;
    for (int64_t i = from; i < batch->count; i++) {
        const struct share *share = (const struct share *)batch->rows + (size_t)i * stride;
        if (cursor.count < record_writer->end->count)
            mark_log_next(record_writer->log, &cursor);
        else
            cursor = (struct mark_cursor){cursor.word, cursor.count + 1, record_writer->close_mark};
        if (cursor.mark.kind == KIND_RESET) {
            note_reset(record_writer, share);
            continue;
        }
        struct record *record = &record_writer->records[slot];
        *record = (struct record){to_seconds(cursor.mark.time - record_writer->begin), cursor.mark.step,
                                  cursor.mark.substep, cursor.mark.kind, share->measures};
        record->measures.flags |= record_writer->reset_flags;
        record_writer->reset_flags = 0;
        keep_rising(&record->measures, &before->measures);
        record_writer->last_cores_j = share->cores_j;
        if (record_writer->counter_rows)
            serve_counters(record_writer, record, share->cores_j, slot);
        if (batch->own_rows)
            label_node_rows(record_writer, batch, i, slot);
        before = record;
        slot++;
    }
    record_writer->cursor = cursor;
    record_writer->last = *before;
    record_writer->unwritten = slot;
    if (batch->count < RESOLVER_ROWS || slot + RESOLVER_ROWS > HELD_ROWS || record_writer->counter_rows ||
        record_writer->node_records)
        write_rows(record_writer, batch->own_rows != NULL);
}

void record_writer_write(struct record_writer *record_writer, const struct batch_reduce_batch *batch)
{
    int64_t written = record_writer->cursor.count - batch->first;
    if (written < batch->count)
        write_marks(record_writer, batch, written, 1);
}

void record_writer_write_timed(struct record_writer *record_writer, struct record *records, size_t count)
{
    if (count == 0)
        return;
    record_writer_flush(record_writer);
    for (size_t i = 0; i < count; i++) {
        keep_rising(&records[i].measures, &record_writer->last.measures);
        record_writer->last = records[i];
    }
    writer_write(record_writer->writer, &(struct rows){&records_table, record_writer->rows, count, records, NULL}, 1,
                 NULL);
    record_writer->rows += count;
    record_writer->timed_rows += count;
}

void record_writer_write_unreduced(struct record_writer *record_writer)
{
    struct share held =
        share_held(record_writer->last.measures.energy_j, record_writer->last_cores_j, PM_MPI_FLAG_OVERRUN);
    write_marks(record_writer, &(struct batch_reduce_batch){.count = RESOLVER_ROWS, .rows = &held}, 0, 0);
}

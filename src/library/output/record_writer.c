#include "library/output/record_writer.h"

#include <stdlib.h>

/* Opening the file costs as much as writing a batch, so full ones are saved up. */
enum { HELD_ROWS = 5 * RESOLVER_ROWS };

bool scribe_create(struct scribe *scribe, const struct counter_table *counters, int nodes, size_t node_batch)
{
    const bool has_counters = counters->whole.column_count > COUNTER_LABELS;
    *scribe = (struct scribe){.counters = counters, .nodes = nodes, .last_cores_j = NAN};
    table_blank_row(&records_table, &scribe->last);
    scribe->records = malloc(HELD_ROWS * sizeof *scribe->records);
    scribe->node_records = node_batch ? malloc(node_batch * (size_t)nodes * sizeof *scribe->node_records) : NULL;
    scribe->counter_rows = has_counters ? calloc(RESOLVER_ROWS, counters->whole.row_size) : NULL;
    return scribe->records && (scribe->node_records || !node_batch) && (scribe->counter_rows || !has_counters);
}

void scribe_destroy(struct scribe *scribe)
{
    free(scribe->records);
    free(scribe->node_records);
    free(scribe->counter_rows);
}

static double sum_of(const struct measures *measures, double cores_j, int sum)
{
    return sum == SUM_CORES ? cores_j : measures->energy_j[sum];
}

static void serve_counters(struct scribe *scribe, const struct record *record, double cores_j, size_t slot)
{
    const struct table *table = &scribe->counters->served;
    char *row = scribe->counter_rows + slot * table->row_size;
    *(struct counter_row *)row = (struct counter_row){record->time_s, record->step, record->substep, record->kind};
    for (size_t i = COUNTER_LABELS; i < table->column_count; i++) {
        const struct served_counter *counter = scribe->counters->served_by[i];
        *(double *)(row + table->columns[i].offset) =
            counter->is_power ? record->measures.power_w[counter->sum]
                              : sum_of(&record->measures, cores_j, counter->sum) - scribe->reset_j[counter->sum];
    }
}

/* The gathered rows come node by node; the file has them mark by mark. */
static void label_node_rows(struct scribe *scribe, const struct relay_batch *batch, int64_t mark, size_t slot)
{
    const struct record *labels = &scribe->records[slot];
    struct node_record *out = scribe->node_records + slot * (size_t)scribe->nodes;
    for (int node = 0; node < scribe->nodes; node++, out++) {
        *out = ((const struct node_record *)batch->own_rows)[node * batch->count + mark];
        out->row = (int64_t)(scribe->rows + slot);
        out->record.step = labels->step;
        out->record.substep = labels->substep;
        out->record.kind = labels->kind;
    }
}

static void note_reset(struct scribe *scribe, const struct share *share)
{
    for (int sum = 0; sum < SUM_COUNT; sum++)
        scribe->reset_j[sum] = add_measured(sum_of(&share->measures, share->cores_j, sum), 0);
    scribe->reset_flags |= share->measures.flags;
}

/* Sums are taken in varying order, so rounding alone could make energy fall. */
static inline void keep_rising(struct measures *measures, const struct measures *before)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (isless(measures->energy_j[figure], before->energy_j[figure]))
            measures->energy_j[figure] = before->energy_j[figure];
}

static void write_rows(struct scribe *scribe, bool has_node_rows)
{
    const size_t rows = scribe->unwritten;
    struct rows pieces[3] = {{&records_table, scribe->rows, rows, scribe->records, NULL}};
    size_t count = 1, node_rows = has_node_rows ? rows * (size_t)scribe->nodes : 0;
    if (scribe->counter_rows)
        pieces[count++] = (struct rows){&scribe->counters->whole, scribe->rows - scribe->timed_rows, rows,
                                        scribe->counter_rows, &scribe->counters->served};
    if (node_rows)
        pieces[count++] = (struct rows){&node_records_table, scribe->node_rows, node_rows, scribe->node_records, NULL};
    writer_write(scribe->writer, pieces, count, NULL);
    scribe->rows += rows;
    scribe->unwritten = 0;
    scribe->node_rows += node_rows;
}

void scribe_flush(struct scribe *scribe)
{
    if (scribe->unwritten > 0)
        write_rows(scribe, false);
}

/* Writes marks [from, batch->count) of a batch. With a stride of 0, all have the same share. */
static void write_marks(struct scribe *scribe, const struct relay_batch *batch, int64_t from, size_t stride)
{
    struct mark_cursor cursor = scribe->cursor;
    const struct record *before = &scribe->last;
    size_t slot = scribe->unwritten;
    for (int64_t i = from; i < batch->count; i++) {
        const struct share *share = (const struct share *)batch->rows + (size_t)i * stride;
        if (cursor.count < scribe->end->count)
            marklog_next(scribe->log, &cursor);
        else
            cursor = (struct mark_cursor){cursor.word, cursor.count + 1, scribe->close_mark};
        if (cursor.mark.kind == KIND_RESET) {
            note_reset(scribe, share);
            continue;
        }
        struct record *record = &scribe->records[slot];
        *record = (struct record){to_seconds(cursor.mark.time - scribe->begin), cursor.mark.step, cursor.mark.substep,
                                  cursor.mark.kind, share->measures};
        record->measures.flags |= scribe->reset_flags;
        scribe->reset_flags = 0;
        keep_rising(&record->measures, &before->measures);
        scribe->last_cores_j = share->cores_j;
        if (scribe->counter_rows)
            serve_counters(scribe, record, share->cores_j, slot);
        if (batch->own_rows)
            label_node_rows(scribe, batch, i, slot);
        before = record;
        slot++;
    }
    scribe->cursor = cursor;
    scribe->last = *before;
    scribe->unwritten = slot;
    if (batch->count < RESOLVER_ROWS || slot + RESOLVER_ROWS > HELD_ROWS || scribe->counter_rows ||
        scribe->node_records)
        write_rows(scribe, batch->own_rows != NULL);
}

void scribe_write(struct scribe *scribe, const struct relay_batch *batch)
{
    int64_t written = scribe->cursor.count - batch->first;
    if (written < batch->count)
        write_marks(scribe, batch, written, 1);
}

void scribe_write_timed(struct scribe *scribe, struct record *records, size_t count)
{
    if (count == 0)
        return;
    scribe_flush(scribe);
    for (size_t i = 0; i < count; i++) {
        keep_rising(&records[i].measures, &scribe->last.measures);
        scribe->last = records[i];
    }
    writer_write(scribe->writer, &(struct rows){&records_table, scribe->rows, count, records, NULL}, 1, NULL);
    scribe->rows += count;
    scribe->timed_rows += count;
}

void scribe_write_unreduced(struct scribe *scribe)
{
    struct share held = share_held(scribe->last.measures.energy_j, scribe->last_cores_j, PM_MPI_FLAG_OVERRUN);
    write_marks(scribe, &(struct relay_batch){.count = RESOLVER_ROWS, .rows = &held}, 0, 0);
}

#include "agent/resolver.h"

#include <stdlib.h>

bool resolver_create(struct resolver *resolver, struct meter *meter, uint64_t *log, bool own_rows)
{
    *resolver = (struct resolver){.meter = meter, .log = log};
    resolver->last_taken = share_held((const double[]){NAN, NAN, NAN, NAN}, NAN, 0);
    resolver->rows = malloc(RESOLVER_ROWS * sizeof *resolver->rows);
    resolver->own_rows = own_rows ? malloc(RESOLVER_ROWS * sizeof *resolver->own_rows) : NULL;
    return resolver->rows && (resolver->own_rows || !own_rows);
}

void resolver_destroy(struct resolver *resolver)
{
    free(resolver->rows);
    free(resolver->own_rows);
}

static void move_span(struct resolver *resolver, int64_t time)
{
    meter_span(resolver->meter, time, &resolver->span);
    resolver->flags |= resolver->span.flags_before;
}

static inline void measure(struct resolver *resolver, int64_t time, struct share *row)
{
    const struct span *span = &resolver->span;
    if (time >= span->until)
        move_span(resolver, time);
    double elapsed = (double)(time - span->from);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        row->measures.energy_j[figure] = span->joules[figure] + span->joules_per_ns[figure] * elapsed;
        row->measures.power_w[figure] = (float)span->watts[figure];
    }
    row->measures.nodes_reporting = span->reporting;
    row->cores_j = span->joules[SUM_CORES] + span->joules_per_ns[SUM_CORES] * elapsed;
    row->measures.flags = span->flags | resolver->flags;
    resolver->flags = 0;
}

static void describe(const struct resolver *resolver, const struct mark *mark, struct node_record *own_row)
{
    own_row->record.time_s = to_seconds(mark->time - resolver->begin);
    own_row->gauges = resolver->span.gauges;
}

void resolver_advance(struct resolver *resolver, int64_t end, int64_t horizon)
{
    /* After marks were given up, rows resume once the others have reached them. */
    if (resolver->first + resolver->count != resolver->cursor.count)
        return;
    end = min_i64(end, resolver->first + RESOLVER_ROWS);
    struct mark_cursor cursor = resolver->cursor;
    while (cursor.count < end) {
        struct mark_cursor next = cursor;
        mark_log_next(resolver->log, &next);
        if (next.mark.time > horizon)
            break;
        size_t slot = (size_t)cursor.count % RESOLVER_ROWS;
        measure(resolver, next.mark.time, &resolver->rows[slot]);
        if (resolver->own_rows)
            describe(resolver, &next.mark, &resolver->own_rows[slot]);
        cursor = next;
    }
    resolver->cursor = cursor;
    resolver->count = cursor.count - resolver->first;
}

void resolver_give_up(struct resolver *resolver, int64_t end)
{
    if (resolver->cursor.count >= end)
        return;
    while (resolver->cursor.count < end)
        mark_log_next(resolver->log, &resolver->cursor);
    move_span(resolver, resolver->cursor.mark.time);
}

static void hold(struct resolver *resolver, int64_t number, struct share *row, struct node_record *own_row)
{
    uint32_t flag = number < resolver->cursor.count ? PM_MPI_FLAG_OVERRUN : PM_MPI_FLAG_MISSING_MARK;
    *row = share_held(resolver->last_taken.measures.energy_j, resolver->last_taken.cores_j, flag);
    resolver->held_flags |= flag;
    if (own_row)
        table_blank_row(&node_records_table, own_row);
}

void resolver_take(struct resolver *resolver, int64_t count, struct share *rows, struct node_record *own_rows)
{
    int64_t resolved = min_i64(count, resolver->count);
    for (int64_t i = 0; i < resolved; i++) {
        size_t slot = (size_t)(resolver->first + i) % RESOLVER_ROWS;
        rows[i] = resolver->rows[slot];
        if (own_rows)
            own_rows[i] = resolver->own_rows[slot];
    }
    if (resolved > 0)
        resolver->last_taken = rows[resolved - 1];
    for (int64_t i = resolved; i < count; i++)
        hold(resolver, resolver->first + i, &rows[i], own_rows ? &own_rows[i] : NULL);

    for (int64_t i = 0; own_rows && i < count; i++)
        own_rows[i].record.measures = rows[i].measures;
    resolver->first += count;
    resolver->count -= resolved;
}

void resolver_last(struct resolver *resolver, struct mark mark, struct share *row, struct node_record *own_row)
{
    move_span(resolver, mark.time);
    measure(resolver, mark.time, row);
    if (own_row) {
        describe(resolver, &mark, own_row);
        own_row->record.measures = row->measures;
    }
}

#include "common/tables/counter_table.h"

#include "common/tables/contribution.h"

static void add_column(struct table *table, struct column *columns, struct column column)
{
    columns[table->column_count++] = column;
    table->columns = columns;
}

void counter_table_init(struct counter_table *table, const struct counter_list *list)
{
    static const struct column labels[COUNTER_LABELS] = {
        {"time_s", COLUMN_F64, offsetof(struct counter_row, time_s), sizeof(double)},
        {"step", COLUMN_I64, offsetof(struct counter_row, step), sizeof(int64_t)},
        {"substep", COLUMN_I32, offsetof(struct counter_row, substep), sizeof(int32_t)},
        {"kind", COLUMN_KIND, offsetof(struct counter_row, kind), sizeof(int32_t)},
    };
    const size_t row_size = sizeof(struct counter_row) + list->count * sizeof(double);
    table->whole = table->served = table->counted =
        (struct table){.name = COUNTERS_TABLE, .row_size = row_size, .chunk_rows = 1024};
    for (size_t i = 0; i < COUNTER_LABELS + list->count; i++) {
        const size_t event = i - COUNTER_LABELS;
        struct column column = i < COUNTER_LABELS
                                   ? labels[i]
                                   : (struct column){.name = list->names[event],
                                                     .type = COLUMN_F64,
                                                     .offset = sizeof(struct counter_row) + event * sizeof(double),
                                                     .size = sizeof(double)};
        add_column(&table->whole, table->columns[0], column);
        if (i < COUNTER_LABELS || counter_served(column.name)) {
            table->served_by[table->served.column_count] = counter_served(column.name);
            add_column(&table->served, table->columns[1], column);
        } else {
            column.offset = table->counted.column_count * sizeof(double);
            add_column(&table->counted, table->columns[2], column);
        }
    }
    table->counted.row_size = table->counted.column_count * sizeof(double);
}

void counter_table_serve(const struct counter_table *table, const struct record *record, double cores_j,
                         const double *reset_j, void *row)
{
    const struct contribution contribution = {.measures = record->measures, .cores_j = cores_j};
    *(struct counter_row *)row = (struct counter_row){
        .time_s = record->time_s, .step = record->step, .substep = record->substep, .kind = record->kind};
    for (size_t i = COUNTER_LABELS; i < table->served.column_count; i++) {
        const struct served_counter *counter = table->served_by[i];
        *(double *)((char *)row + table->served.columns[i].offset) =
            counter->is_power ? record->measures.power_w[counter->sum]
                              : contribution_joules(&contribution, counter->sum) - reset_j[counter->sum];
    }
}

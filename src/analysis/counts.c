#include "analysis/counts.h"

#include "base/text.h"
#include "store/counter_table.h"

#include <stdlib.h>
#include <string.h>

static bool is_count(const struct column *column)
{
    return column->type == COLUMN_F64 && !strcasestr(column->name, "energy") && !strcasestr(column->name, "power") &&
           !strcasestr(column->name, "temp");
}

void counts_load(struct counts *counts, struct reader *reader)
{
    const struct run_attributes *attributes = reader_attributes(reader);
    struct table *table =
        attributes->complete && attributes->counter_resets == 0 ? reader_describe(reader, COUNTERS_TABLE) : NULL;
    const uint64_t rows = table ? reader_count(reader, table) : 0;
    char *last = rows ? malloc(table->row_size) : NULL;
    *counts = (struct counts){last ? calloc(table->column_count, sizeof *counts->list) : NULL, 0};
    const bool is_read = counts->list && reader_read(reader, table, rows - 1, 1, last);
    for (size_t i = COUNTER_LABELS; is_read && i < table->column_count; i++) {
        struct count *count = &counts->list[counts->count];
        if (!is_count(&table->columns[i]))
            continue;
        text_copy(count->name, sizeof count->name, table->columns[i].name);
        memcpy(&count->total, last + table->columns[i].offset, sizeof count->total);
        counts->count += isnan(count->total) ? 0 : 1;
    }
    free(last);
    free(table);
}

void counts_free(struct counts *counts)
{
    free(counts->list);
}

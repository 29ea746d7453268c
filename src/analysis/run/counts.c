#include "analysis/run/counts.h"

#include "common/base/text.h"
#include "common/tables/counter_table.h"

#include <stdlib.h>
#include <string.h>

/* A file without `counter_kinds` leaves only the name to go by. */
static bool is_count(const struct column *column, const char *kind)
{
    if (column->type != COLUMN_F64)
        return false;
    if (kind[0])
        return strcmp(kind, COUNTER_LEVEL) != 0 && strcmp(kind, COUNTER_ENERGY) != 0;
    return !strcasestr(column->name, "energy") && !strcasestr(column->name, "power") &&
           !strcasestr(column->name, "temp");
}

static void list_counts(struct counts *counts, const struct table *table, const char *kinds, const char *row)
{
    counts->list = calloc(table->column_count, sizeof *counts->list);
    for (size_t i = COUNTER_LABELS; counts->list && i < table->column_count; i++) {
        struct count *count = &counts->list[counts->count];
        const size_t length = strcspn(kinds, ",");
        text_format(count->covers, sizeof count->covers, "%.*s", (int)length, kinds);
        kinds += length + (kinds[length] == ',');
        if (!is_count(&table->columns[i], count->covers))
            continue;
        text_copy(count->name, sizeof count->name, table->columns[i].name);
        memcpy(&count->total, row + table->columns[i].offset, sizeof count->total);
        counts->count += isnan(count->total) ? 0 : 1;
    }
}

void counts_load(struct counts *counts, struct result_reader *reader)
{
    const struct run_attributes *attributes = result_reader_attributes(reader);
    *counts = (struct counts){0};
    struct table *table =
        attributes->complete && attributes->counter_resets == 0 ? result_reader_describe(reader, COUNTERS_TABLE) : NULL;
    if (!table)
        return;
    const uint64_t rows = result_reader_count(reader, table);
    char *last = malloc(table->row_size);
    if (last && rows > 0 && result_reader_read(reader, table, rows - 1, 1, last))
        list_counts(counts, table, result_reader_attributes(reader)->counter_kinds, last);
    free(last);
    free(table);
}

void counts_free(struct counts *counts)
{
    free(counts->list);
}

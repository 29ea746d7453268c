/* Exports one table as CSV. */
#include "cli/export/export.h"
#include "cli/report/report.h"
#include "cli/shared/csv.h"
#include "common/base/text.h"

#include <ctype.h>
#include <inttypes.h>

struct csv {
    FILE *out;
    const struct table *table;
};

static int64_t integer_of(const struct column *column, const void *cell)
{
    if (column->type == COLUMN_I64)
        return *(const int64_t *)cell;
    return column->type == COLUMN_I8 ? *(const int8_t *)cell : *(const int32_t *)cell;
}

static void put_cell(FILE *out, const struct column *column, const void *cell)
{
    if (column->type == COLUMN_TEXT)
        csv_put_text(out, cell);
    else if (column->type == COLUMN_F64)
        csv_put_real(out, *(const double *)cell, 15);
    else if (column->type == COLUMN_F32)
        csv_put_real(out, *(const float *)cell, 7);
    else if (column->type == COLUMN_KIND)
        (void)fputs(*(const uint32_t *)cell < KIND_COUNT ? kind_names[*(const uint32_t *)cell] : "", out);
    else
        (void)fprintf(out, "%" PRId64, integer_of(column, cell));
}

static void put_row(const void *row, void *context)
{
    const struct csv *csv = context;
    for (size_t i = 0; i < csv->table->column_count; i++) {
        put_cell(csv->out, &csv->table->columns[i], (const char *)row + csv->table->columns[i].offset);
        (void)fputc(i + 1 < csv->table->column_count ? ',' : '\n', csv->out);
    }
}

static void put_object(FILE *out, json_t *object, bool puts_keys)
{
    const char *key;
    json_t *value;
    size_t left = json_object_size(object);
    json_object_foreach (object, key, value) {
        if (puts_keys || json_is_string(value))
            csv_put_text(out, puts_keys ? key : json_string_value(value));
        else
            csv_put_real(out, json_is_number(value) ? json_number_value(value) : NAN, 15);
        (void)fputc(--left ? ',' : '\n', out);
    }
}

/* "phases" and "functions" are results of the report, so they are taken from its JSON. The first object's keys are the
 * headings. */
static int put_report_table(FILE *out, const struct result *result, const char *name)
{
    json_t *report = report_json(&(struct report){.result = result}), *rows = json_object_get(report, name);
    const size_t count = json_array_size(rows);
    for (size_t i = 0; count > 0 && i <= count; i++)
        put_object(out, json_array_get(rows, i ? i - 1 : 0), i == 0);
    json_decref(report);
    return count > 0 ? EXIT_SUCCESS : failure("the run has no %s", name);
}

int export_csv(FILE *out, const void *request)
{
    const struct result *result = ((const struct export_request *)request)->result;
    const char *given = ((const struct export_request *)request)->table;
    char name[128], names[512];
    text_copy(name, sizeof name, given + (*given == '/'));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!strcmp(name, "phases") || !strcmp(name, "functions"))
        return put_report_table(out, result, name);
    struct table *table = result_reader_describe(result->reader, name);
    if (!table) {
        result_reader_list_tables(result->reader, names, sizeof names);
        return failure("the run has no table \"%s\". It has %s", given, names);
    }
    for (size_t i = 0; i < table->column_count; i++) {
        csv_put_text(out, table->columns[i].name);
        (void)fputc(i + 1 < table->column_count ? ',' : '\n', out);
    }
    const int status = export_rows(result, table, out, put_row, &(struct csv){out, table});
    free(table);
    return status;
}

#include "cli/shared/text_table.h"

#include "cli/shared/command.h"
#include "cli/shared/printable.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Takes ownership of `line`, and splits it in place. The first cell points to its start, and is the one to free. */
static void add_row(struct text_table *table, char *line)
{
    struct text_table_row row = {.cells = {line}};
    char **cells = row.cells, *end = line + strlen(line);
    for (size_t i = 0; i < table->column_count; i++) {
        if (!line)
            cells[i] = end;
        else if (i + 1 < table->column_count)
            cells[i] = strsep(&line, "\t");
        else
            cells[i] = line;
    }
    for (size_t i = 0; i < table->column_count; i++)
        make_printable(cells[i]);
    table->rows = reallocarray(table->rows, table->row_count + 1, sizeof *table->rows);
    if (!table->rows)
        exit(failure("out of memory"));
    table->rows[table->row_count++] = row;
}

void text_table_start(struct text_table *table, const char *headings)
{
    *table = (struct text_table){.column_count = 1};
    char *line = allocate(strlen(headings) + 1, 1);
    for (char *out = line; *headings; headings++) {
        if (*headings == '<' && (out == line || out[-1] == '\t') && !table->is_left_aligned[table->column_count - 1])
            table->is_left_aligned[table->column_count - 1] = true;
        else
            *out++ = *headings;
        table->column_count += *headings == '\t';
    }
    add_row(table, line);
}

void text_table_add(struct text_table *table, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        exit(failure("out of memory"));
    va_end(arguments);
    add_row(table, line);
}

void text_table_link(struct text_table *table, const char *path)
{
    table->rows[table->row_count - 1].link = duplicate(path);
}

bool text_table_column_is_empty(const struct text_table *table, size_t column)
{
    for (size_t row = 1; row < table->row_count; row++)
        if (table->rows[row].cells[column][0] && strcmp(table->rows[row].cells[column], "-") != 0)
            return false;
    return true;
}

void text_table_print(FILE *out, const struct text_table *table)
{
    size_t widths[TEXT_TABLE_MAX_COLUMNS] = {0};
    for (size_t column = 0; column < table->column_count; column++)
        for (size_t row = 0, rows = text_table_column_is_empty(table, column) ? 0 : table->row_count; row < rows; row++)
            widths[column] =
                (size_t)max_i64((int64_t)widths[column], (int64_t)make_printable(table->rows[row].cells[column]));
    for (size_t row = 0; table->row_count > 1 && row < table->row_count; row++) {
        size_t pending_spaces = 0; /* held back so that no line ends in spaces */
        for (size_t column = 0; column < table->column_count; column++) {
            char *cell = table->rows[row].cells[column];
            if (widths[column] == 0)
                continue;
            size_t padding = widths[column] - make_printable(cell);
            pending_spaces += 2 + (table->is_left_aligned[column] ? 0 : padding);
            if (cell[0]) {
                (void)fprintf(out, "%*s%s", (int)pending_spaces, "", cell);
                pending_spaces = 0;
            }
            pending_spaces += table->is_left_aligned[column] ? padding : 0;
        }
        (void)fputc('\n', out);
    }
}

void text_table_free(struct text_table *table)
{
    for (size_t row = 0; row < table->row_count; row++) {
        free(table->rows[row].cells[0]);
        free(table->rows[row].link);
    }
    free(table->rows);
    *table = (struct text_table){0};
}

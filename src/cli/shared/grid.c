#include "cli/shared/grid.h"

#include "cli/shared/command.h"
#include "cli/shared/printable.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A row's cells are pieces of one string, which its first cell points to. */
static void add_row(struct grid *grid, char *line)
{
    struct grid_row row = {{line}, NULL};
    char **cells = row.cells, *end = line + strlen(line);
    for (size_t i = 0; i < grid->column_count; i++)
        cells[i] = !line ? end : i + 1 < grid->column_count ? strsep(&line, "\t") : line;
    for (size_t i = 0; i < grid->column_count; i++)
        make_printable(cells[i]);
    grid->rows = reallocarray(grid->rows, grid->row_count + 1, sizeof *grid->rows);
    if (!grid->rows)
        exit(failure("out of memory"));
    grid->rows[grid->row_count++] = row;
}

void grid_start(struct grid *grid, const char *headings)
{
    *grid = (struct grid){.column_count = 1};
    char *line = allocate(strlen(headings) + 1, 1);
    for (char *out = line; *headings; headings++) {
        if (*headings == '<' && (out == line || out[-1] == '\t') && !grid->left[grid->column_count - 1])
            grid->left[grid->column_count - 1] = true;
        else
            *out++ = *headings;
        grid->column_count += *headings == '\t';
    }
    add_row(grid, line);
}

void grid_add(struct grid *grid, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        exit(failure("out of memory"));
    va_end(arguments);
    add_row(grid, line);
}

void grid_link(struct grid *grid, const char *path)
{
    grid->rows[grid->row_count - 1].link = duplicate(path);
}

bool grid_column_is_empty(const struct grid *grid, size_t column)
{
    for (size_t row = 1; row < grid->row_count; row++)
        if (grid->rows[row].cells[column][0] && strcmp(grid->rows[row].cells[column], "-") != 0)
            return false;
    return true;
}

void grid_print(FILE *out, const struct grid *grid)
{
    size_t widths[GRID_MAX_COLUMNS] = {0};
    for (size_t column = 0; column < grid->column_count; column++)
        for (size_t row = 0, rows = grid_column_is_empty(grid, column) ? 0 : grid->row_count; row < rows; row++)
            widths[column] =
                (size_t)max_i64((int64_t)widths[column], (int64_t)make_printable(grid->rows[row].cells[column]));
    for (size_t row = 0; grid->row_count > 1 && row < grid->row_count; row++) {
        size_t owed = 0; /* spaces, printed only if something follows */
        for (size_t column = 0; column < grid->column_count; column++) {
            char *cell = grid->rows[row].cells[column];
            if (widths[column] == 0)
                continue;
            size_t padding = widths[column] - make_printable(cell);
            owed += 2 + (grid->left[column] ? 0 : padding);
            if (cell[0]) {
                (void)fprintf(out, "%*s%s", (int)owed, "", cell);
                owed = 0;
            }
            owed += grid->left[column] ? padding : 0;
        }
        (void)fputc('\n', out);
    }
}

void grid_free(struct grid *grid)
{
    for (size_t row = 0; row < grid->row_count; row++) {
        free(grid->rows[row].cells[0]);
        free(grid->rows[row].link);
    }
    free(grid->rows);
    *grid = (struct grid){0};
}

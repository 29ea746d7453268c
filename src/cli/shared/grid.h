/* A table of text, printed with its columns aligned. */
#ifndef CLI_SHARED_GRID_H
#define CLI_SHARED_GRID_H

#include "common/base/common.h"

#include <stdbool.h>
#include <stdio.h>

enum { GRID_MAX_COLUMNS = 16 };

struct grid {
    struct grid_row {
        char *cells[GRID_MAX_COLUMNS];
        char *link; /* of its first cell, on a page */
    } * rows;       /* the first holds the headings */
    size_t row_count, column_count;
    bool left[GRID_MAX_COLUMNS];
};

/* Headings and cells are separated by tabs. A heading that starts with '<' makes its column align left. */
void grid_start(struct grid *grid, const char *headings);
void grid_add(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);

/* For the last row: a relative path. */
void grid_link(struct grid *grid, const char *path);

/* Whether a column has nothing but "-" and empty cells, and is left out. */
bool grid_column_is_empty(const struct grid *grid, size_t column);

/* Prints it, unless it has no rows. */
void grid_print(FILE *out, const struct grid *grid);
void grid_free(struct grid *grid);

#endif

/* A table of text for a person to read, built row by row and printed with its columns aligned. The functions that build
 * one exit if memory runs out. */
#ifndef CLI_SHARED_TEXT_TABLE_H
#define CLI_SHARED_TEXT_TABLE_H

#include "common/base/common.h"

#include <stdbool.h>
#include <stdio.h>

enum { TEXT_TABLE_MAX_COLUMNS = 16 };

struct text_table {
    struct text_table_row {
        char *cells[TEXT_TABLE_MAX_COLUMNS];
        char *link; /* where the first cell leads in HTML, or NULL */
    } * rows;       /* rows[0] holds the headings */
    size_t row_count, column_count;
    bool is_left_aligned[TEXT_TABLE_MAX_COLUMNS];
    bool has_names_last; /* where long names suit a terminal. A page shows that column first */
};

/* `headings` has at most TEXT_TABLE_MAX_COLUMNS headings, separated by tabs. A heading that starts with '<' makes its
 * column align left. */
void text_table_start(struct text_table *table, const char *headings);

/* Adds a row, whose cells are separated by tabs. Missing cells are empty, and unprintable characters are replaced. */
void text_table_add(struct text_table *table, const char *format, ...) PRINTF_LIKE(2);

/* Links the last row's first cell to a relative path, which is copied. */
void text_table_link(struct text_table *table, const char *path);

/* Whether a column has only "-" and empty cells below its heading. Such a column is not printed. */
bool text_table_column_is_empty(const struct text_table *table, size_t column);

/* Prints nothing if the table has only its headings. */
void text_table_print(FILE *out, const struct text_table *table);
void text_table_free(struct text_table *table);

#endif

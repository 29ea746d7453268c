/* The tables of a run's sampled code. If the file lacks /functions, that table and /source_lines are made by looking up
 * the sites and call paths in the program's files. */
#ifndef ANALYSIS_RUN_FUNCTION_TABLES_H
#define ANALYSIS_RUN_FUNCTION_TABLES_H

#include "common/store/result_reader.h"

/* Every `function` is an index into `rows` or -1, and every `source_line` is an index into `lines` or -1. */
struct function_tables {
    struct function_row *rows;     /* by falling direct energy, with room for one more */
    struct site_row *sites;        /* in the file's order */
    struct call_path_row *paths;   /* in the file's order */
    struct source_line_row *lines; /* by function, and then by file and line */
    size_t count, site_count, path_count, line_count;
    bool were_sampled;
    char unnamed[MODULE_PATH_SIZE + 128]; /* why a module's functions have no names, unless it is merely stripped */
};

/* `tables` starts as zeros, and must be freed either way. False if a table is damaged, or memory runs out. */
bool function_tables_load(struct function_tables *tables, struct result_reader *reader);
void function_tables_free(struct function_tables *tables);

/* An order of struct function_row for qsort: by direct energy, and then by time. */
int function_rows_by_falling_energy(const void *a, const void *b);

#endif

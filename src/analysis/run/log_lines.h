/* Parses the numbers in a log of pm_mpi_lib, as it was written or as an editor or spreadsheet saved it. */
#ifndef ANALYSIS_RUN_LOG_LINES_H
#define ANALYSIS_RUN_LOG_LINES_H

#include "analysis/run/log_columns.h"

#include <stdio.h>

struct log_line {
    double values[LOG_FIELDS]; /* 0 for what the log lacks, but 1 for the substep */
    size_t number;             /* of the line in the file, from 1 */
};

struct log_lines {
    struct log_columns columns;
    struct log_line *list; /* the caller's to free */
    size_t count, capacity;
    bool is_cut; /* the file ends in the middle of a line, which is left out */
    char version[16];
};

/* Reads a text or binary log. False, with the cause in `problem`, if the file is no such log, has no rows, or is
 * ambiguous. The caller frees `list` either way. */
bool log_lines_read(struct log_lines *lines, FILE *file, char *problem, size_t size);

#endif

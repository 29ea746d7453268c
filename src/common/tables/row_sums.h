/* Rows that start with a 64-bit key, kept in order of key. Rows with one key are added up. */
#ifndef COMMON_TABLES_ROW_SUMS_H
#define COMMON_TABLES_ROW_SUMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SUMMED_ROWS = 1 << 17 };

/* Starts as all zeros but for the first two members. */
struct row_sums {
    size_t row_size;
    void (*add)(void *sum, const void *row);
    char *rows;
    size_t count, capacity;
    bool lost; /* rows, for lack of room */
};

/* The rows are in order of key, and no two have the same. */
void row_sums_add_sorted(struct row_sums *sums, const void *rows, size_t count);

static inline void row_sums_add(struct row_sums *sums, const void *row)
{
    row_sums_add_sorted(sums, row, 1);
}

/* For qsort, on such rows. */
int row_compare_keys(const void *a, const void *b);

/* These give NULL and -1 if there is no such row. */
void *row_sums_find(const struct row_sums *sums, uint64_t key);
int32_t row_sums_row_number(const struct row_sums *sums, uint64_t key);

/* Frees the rows, and leaves it empty. */
void row_sums_clear(struct row_sums *sums);

#endif

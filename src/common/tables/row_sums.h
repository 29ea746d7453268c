/* Rows that start with a 64-bit key, kept in order of key. Rows with one key are added up. */
#ifndef COMMON_TABLES_ROW_SUMS_H
#define COMMON_TABLES_ROW_SUMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SUMMED_ROWS = 1 << 17 };

/* To start, set `row_size` and `add`, and zero the rest. */
struct row_sums {
    size_t row_size;
    void (*add)(void *sum, const void *row); /* adds a row to the stored row of the same key */
    char *rows;
    size_t count, capacity;
    bool lost; /* some rows were dropped for lack of room */
};

/* Adds rows that are in order of key, with no key twice. Stored rows may move. New keys that exceed MAX_SUMMED_ROWS or
 * the memory are dropped, which sets `lost`. */
void row_sums_add_sorted(struct row_sums *sums, const void *rows, size_t count);

static inline void row_sums_add(struct row_sums *sums, const void *row)
{
    row_sums_add_sorted(sums, row, 1);
}

/* Orders rows by key, for qsort. */
int row_compare_keys(const void *a, const void *b);

/* These return the row that has the key, and its index, or NULL and -1 if there is no such row. */
void *row_sums_find(const struct row_sums *sums, uint64_t key);
int32_t row_sums_row_number(const struct row_sums *sums, uint64_t key);

/* Frees the rows, and leaves the sums empty and ready for use. */
void row_sums_clear(struct row_sums *sums);

#endif

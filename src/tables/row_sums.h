/* Rows that start with a 64-bit key, and are added up by it: within a rank, then up a tree of ranks. */
#ifndef TABLES_ROW_SUMS_H
#define TABLES_ROW_SUMS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Messages this small go without a handshake. */
enum { MAX_SUMMED_ROWS = 1 << 17, KEYED_MESSAGE_BYTES = 7 * 1024 };

struct row_sums {
    size_t row_size;
    void (*add)(void *sum, const void *row); /* NULL for a plain list, which has no keys and no limit */
    char *rows;                              /* by key */
    size_t count, capacity, unsettled;
    bool lost; /* rows, for lack of room */
};

void row_sums_add(struct row_sums *sums, const void *row);

/* The same for many rows, and much faster. Those that are taken until it is settled have distinct keys. */
void row_sums_take(struct row_sums *sums, const void *rows, size_t count);
void row_sums_settle(struct row_sums *sums);

/* These give NULL and -1 if there is no such row. */
void *row_sums_find(const struct row_sums *sums, uint64_t key);
int32_t row_sums_row_number(const struct row_sums *sums, uint64_t key);

/* Collective. Leaves the sum on the communicator's rank 0. */
void row_sums_reduce(struct row_sums *sums, MPI_Comm comm);

void row_sums_destroy(struct row_sums *sums);

#endif

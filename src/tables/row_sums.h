/* Rows that start with a 64-bit key, and are added up by it: within a rank, then up a tree of ranks. */
#ifndef TABLES_ROW_SUMS_H
#define TABLES_ROW_SUMS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Messages this small go without a handshake. */
enum { MAX_KEYED_ROWS = 1 << 17, KEYED_MESSAGE_BYTES = 7 * 1024 };

struct keyed {
    size_t row_size;
    void (*add)(void *sum, const void *row); /* NULL for a plain list, which has no keys and no limit */
    char *rows;                              /* by key */
    size_t count, capacity, unsettled;
    bool lost; /* rows, for lack of room */
};

void keyed_add(struct keyed *keyed, const void *row);

/* The same for many rows, and much faster. Those that are taken until it is settled have distinct keys. */
void keyed_take(struct keyed *keyed, const void *rows, size_t count);
void keyed_settle(struct keyed *keyed);

/* These give NULL and -1 if there is no such row. */
void *keyed_find(const struct keyed *keyed, uint64_t key);
int32_t keyed_row_number(const struct keyed *keyed, uint64_t key);

/* Collective. Leaves the sum on the communicator's rank 0. */
void keyed_reduce(struct keyed *keyed, MPI_Comm comm);

void keyed_destroy(struct keyed *keyed);

#endif

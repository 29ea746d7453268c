/* Rows that start with a 64-bit key, and are added up by it: within a rank, then up a tree of ranks. */
#ifndef JOB_KEYED_H
#define JOB_KEYED_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_KEYED_ROWS = 1 << 17 };

struct keyed {
    size_t row_size;
    void (*add)(void *sum, const void *row);
    char *rows; /* by key */
    size_t count, capacity;
    bool lost; /* rows, for lack of room */
};

void keyed_add(struct keyed *keyed, const void *row);

/* The same for many rows with distinct keys, and much faster. */
void keyed_merge(struct keyed *keyed, const void *rows, size_t count);

/* These give NULL and -1 if there is no such row. */
void *keyed_find(const struct keyed *keyed, uint64_t key);
int32_t keyed_row_number(const struct keyed *keyed, uint64_t key);

/* Collective. Leaves the sum on the communicator's rank 0. */
void keyed_reduce(struct keyed *keyed, MPI_Comm comm);

void keyed_destroy(struct keyed *keyed);

#endif

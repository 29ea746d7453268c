#include "tables/row_sums.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

enum { TAG = 2 };

static char *row_at(const struct keyed *keyed, size_t index)
{
    return keyed->rows + index * keyed->row_size;
}

static uint64_t key_of(const void *row)
{
    return *(const uint64_t *)row;
}

static size_t place_of(const struct keyed *keyed, uint64_t key)
{
    size_t low = 0, high = keyed->count - keyed->unsettled;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (key_of(row_at(keyed, middle)) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *keyed_find(const struct keyed *keyed, uint64_t key)
{
    size_t place = place_of(keyed, key);
    return place < keyed->count - keyed->unsettled && key_of(row_at(keyed, place)) == key ? row_at(keyed, place) : NULL;
}

int32_t keyed_row_number(const struct keyed *keyed, uint64_t key)
{
    const char *row = keyed_find(keyed, key);
    return row ? (int32_t)((size_t)(row - keyed->rows) / keyed->row_size) : -1;
}

static bool make_room(struct keyed *keyed)
{
    if (keyed->count < keyed->capacity)
        return true;
    size_t capacity = keyed->capacity ? 2 * keyed->capacity : 16;
    char *rows = capacity <= MAX_KEYED_ROWS || !keyed->add ? realloc(keyed->rows, capacity * keyed->row_size) : NULL;
    if (rows) {
        keyed->rows = rows;
        keyed->capacity = capacity;
    }
    return rows != NULL;
}

void keyed_add(struct keyed *keyed, const void *row)
{
    void *sum = keyed_find(keyed, key_of(row));
    if (sum) {
        keyed->add(sum, row);
    } else if (make_room(keyed)) {
        size_t place = place_of(keyed, key_of(row));
        memmove(row_at(keyed, place + 1), row_at(keyed, place), (keyed->count++ - place) * keyed->row_size);
        memcpy(row_at(keyed, place), row, keyed->row_size);
    } else {
        keyed->lost = true;
    }
}

void keyed_take(struct keyed *keyed, const void *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * keyed->row_size;
        void *sum = keyed->add ? keyed_find(keyed, key_of(row)) : NULL;
        if (sum) {
            keyed->add(sum, row);
        } else if (make_room(keyed)) {
            memcpy(row_at(keyed, keyed->count++), row, keyed->row_size);
            keyed->unsettled++;
        } else {
            keyed->lost = true;
        }
    }
}

static int by_key(const void *a, const void *b)
{
    return (key_of(a) > key_of(b)) - (key_of(a) < key_of(b));
}

void keyed_settle(struct keyed *keyed)
{
    if (keyed->add && keyed->unsettled > 0)
        qsort(keyed->rows, keyed->count, keyed->row_size, by_key);
    keyed->unsettled = 0;
}

/* In pieces, so that the receiver needs no memory that it might not get. */
static void send_rows(const struct keyed *keyed, MPI_Comm comm, int parent)
{
    uint64_t head[2] = {keyed->count, keyed->lost};
    PMPI_Send(head, 2, MPI_UINT64_T, parent, TAG, comm);
    for (size_t sent = 0, count; sent < keyed->count; sent += count) {
        count = min_size(keyed->count - sent, KEYED_MESSAGE_BYTES / keyed->row_size);
        PMPI_Send(row_at(keyed, sent), (int)(count * keyed->row_size), MPI_BYTE, parent, TAG, comm);
    }
}

static void receive_rows(struct keyed *keyed, MPI_Comm comm, int child)
{
    _Alignas(max_align_t) char rows[KEYED_MESSAGE_BYTES];
    uint64_t head[2];
    PMPI_Recv(head, 2, MPI_UINT64_T, child, TAG, comm, MPI_STATUS_IGNORE);
    keyed->lost |= head[1] != 0;

    for (size_t left = head[0], count; left > 0; left -= count) {
        count = min_size(left, KEYED_MESSAGE_BYTES / keyed->row_size);
        PMPI_Recv(rows, KEYED_MESSAGE_BYTES, MPI_BYTE, child, TAG, comm, MPI_STATUS_IGNORE);
        keyed_take(keyed, rows, count);
    }
    keyed_settle(keyed);
}

void keyed_reduce(struct keyed *keyed, MPI_Comm comm)
{
    int rank, size, step = 1;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (; step < size && rank % (2 * step) == 0; step *= 2)
        if (rank + step < size)
            receive_rows(keyed, comm, rank + step);
    if (rank != 0)
        send_rows(keyed, comm, rank - step);
}

void keyed_destroy(struct keyed *keyed)
{
    free(keyed->rows);
}

#include "tables/row_sums.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

enum { TAG = 2 };

static char *row_at(const struct row_sums *sums, size_t index)
{
    return sums->rows + index * sums->row_size;
}

static uint64_t key_of(const void *row)
{
    return *(const uint64_t *)row;
}

static size_t place_of(const struct row_sums *sums, uint64_t key)
{
    size_t low = 0, high = sums->count - sums->unsettled;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (key_of(row_at(sums, middle)) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *row_sums_find(const struct row_sums *sums, uint64_t key)
{
    size_t place = place_of(sums, key);
    return place < sums->count - sums->unsettled && key_of(row_at(sums, place)) == key ? row_at(sums, place) : NULL;
}

int32_t row_sums_row_number(const struct row_sums *sums, uint64_t key)
{
    const char *row = row_sums_find(sums, key);
    return row ? (int32_t)((size_t)(row - sums->rows) / sums->row_size) : -1;
}

static bool make_room(struct row_sums *sums)
{
    if (sums->count < sums->capacity)
        return true;
    size_t capacity = sums->capacity ? 2 * sums->capacity : 16;
    char *rows = capacity <= MAX_SUMMED_ROWS || !sums->add ? realloc(sums->rows, capacity * sums->row_size) : NULL;
    if (rows) {
        sums->rows = rows;
        sums->capacity = capacity;
    }
    return rows != NULL;
}

void row_sums_add(struct row_sums *sums, const void *row)
{
    void *sum = row_sums_find(sums, key_of(row));
    if (sum) {
        sums->add(sum, row);
    } else if (make_room(sums)) {
        size_t place = place_of(sums, key_of(row));
        memmove(row_at(sums, place + 1), row_at(sums, place), (sums->count++ - place) * sums->row_size);
        memcpy(row_at(sums, place), row, sums->row_size);
    } else {
        sums->lost = true;
    }
}

void row_sums_take(struct row_sums *sums, const void *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * sums->row_size;
        void *sum = sums->add ? row_sums_find(sums, key_of(row)) : NULL;
        if (sum) {
            sums->add(sum, row);
        } else if (make_room(sums)) {
            memcpy(row_at(sums, sums->count++), row, sums->row_size);
            sums->unsettled++;
        } else {
            sums->lost = true;
        }
    }
}

static int by_key(const void *a, const void *b)
{
    return (key_of(a) > key_of(b)) - (key_of(a) < key_of(b));
}

void row_sums_settle(struct row_sums *sums)
{
    if (sums->add && sums->unsettled > 0)
        qsort(sums->rows, sums->count, sums->row_size, by_key);
    sums->unsettled = 0;
}

/* In pieces, so that the receiver needs no memory that it might not get. */
static void send_rows(const struct row_sums *sums, MPI_Comm comm, int parent)
{
    uint64_t head[2] = {sums->count, sums->lost};
    PMPI_Send(head, 2, MPI_UINT64_T, parent, TAG, comm);
    for (size_t sent = 0, count; sent < sums->count; sent += count) {
        count = min_size(sums->count - sent, KEYED_MESSAGE_BYTES / sums->row_size);
        PMPI_Send(row_at(sums, sent), (int)(count * sums->row_size), MPI_BYTE, parent, TAG, comm);
    }
}

static void receive_rows(struct row_sums *sums, MPI_Comm comm, int child)
{
    _Alignas(max_align_t) char rows[KEYED_MESSAGE_BYTES];
    uint64_t head[2];
    PMPI_Recv(head, 2, MPI_UINT64_T, child, TAG, comm, MPI_STATUS_IGNORE);
    sums->lost |= head[1] != 0;

    for (size_t left = head[0], count; left > 0; left -= count) {
        count = min_size(left, KEYED_MESSAGE_BYTES / sums->row_size);
        PMPI_Recv(rows, KEYED_MESSAGE_BYTES, MPI_BYTE, child, TAG, comm, MPI_STATUS_IGNORE);
        row_sums_take(sums, rows, count);
    }
    row_sums_settle(sums);
}

void row_sums_reduce(struct row_sums *sums, MPI_Comm comm)
{
    int rank, size, step = 1;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (; step < size && rank % (2 * step) == 0; step *= 2)
        if (rank + step < size)
            receive_rows(sums, comm, rank + step);
    if (rank != 0)
        send_rows(sums, comm, rank - step);
}

void row_sums_destroy(struct row_sums *sums)
{
    free(sums->rows);
}

#include "common/tables/row_sums.h"

#include "common/base/common.h"

#include <stdlib.h>
#include <string.h>

static char *row_at(const struct row_sums *sums, size_t index)
{
    return sums->rows + index * sums->row_size;
}

static uint64_t key_of(const void *row)
{
    return *(const uint64_t *)row;
}

int row_compare_keys(const void *a, const void *b)
{
    return (key_of(a) > key_of(b)) - (key_of(a) < key_of(b));
}

/* Returns the index of the first row before `end` whose key is not less than `key`, or `end` if there is none. */
static size_t lower_bound(const struct row_sums *sums, uint64_t key, size_t end)
{
    size_t low = 0;
    while (low < end) {
        const size_t middle = (low + end) / 2;
        if (key_of(row_at(sums, middle)) < key)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

int32_t row_sums_row_number(const struct row_sums *sums, uint64_t key)
{
    const size_t index = lower_bound(sums, key, sums->count);
    return index < sums->count && key_of(row_at(sums, index)) == key ? (int32_t)index : -1;
}

void *row_sums_find(const struct row_sums *sums, uint64_t key)
{
    const int32_t number = row_sums_row_number(sums, key);
    return number < 0 ? NULL : row_at(sums, (size_t)number);
}

/* Returns how many of the wanted rows there is room for. */
static size_t make_room(struct row_sums *sums, size_t wanted)
{
    if (sums->count + wanted > sums->capacity) {
        const size_t capacity = min_size(sums->count + wanted + sums->count / 2, MAX_SUMMED_ROWS);
        char *rows = realloc(sums->rows, capacity * sums->row_size);
        if (rows) {
            sums->rows = rows;
            sums->capacity = capacity;
        }
    }
    return min_size(wanted, sums->capacity - sums->count);
}

void row_sums_add_sorted(struct row_sums *sums, const void *rows, size_t count)
{
    size_t new_keys = 0;
    for (size_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * sums->row_size;
        void *sum = row_sums_find(sums, key_of(row));
        if (sum)
            sums->add(sum, row);
        new_keys += !sum;
    }
    size_t unplaced = make_room(sums, new_keys), unmoved = sums->count;
    sums->lost |= unplaced < new_keys;
    sums->count += unplaced;
    /* The new rows are inserted from the last, so that each old row moves only once. */
    for (size_t i = count; unplaced > 0 && i-- > 0;) {
        const char *row = (const char *)rows + i * sums->row_size;
        const size_t index = lower_bound(sums, key_of(row), unmoved);
        if (index < unmoved && key_of(row_at(sums, index)) == key_of(row))
            continue;
        memmove(row_at(sums, index + unplaced), row_at(sums, index), (unmoved - index) * sums->row_size);
        memcpy(row_at(sums, index + --unplaced), row, sums->row_size);
        unmoved = index;
    }
}

void row_sums_clear(struct row_sums *sums)
{
    free(sums->rows);
    *sums = (struct row_sums){.row_size = sums->row_size, .add = sums->add};
}

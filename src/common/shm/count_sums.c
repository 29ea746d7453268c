#include "common/shm/count_sums.h"

#include <math.h>

static _Atomic double *cells_of(struct count_sums *sums, int64_t row, size_t width)
{
    const size_t first = (size_t)(row - CLOSING_COUNTS) * (width + 1);
    return first + width < COUNT_CELLS ? sums->cells + first : NULL;
}

static void add(_Atomic double *cell, double value)
{
    for (double seen = *cell; !atomic_compare_exchange_weak(cell, &seen, seen + value);)
        continue;
}

void count_sums_add(struct count_sums *sums, int64_t row, const double *values, size_t width)
{
    _Atomic double *cells = cells_of(sums, row, width);
    for (size_t i = 0; cells && i <= width; i++)
        add(&cells[i], i < width ? values[i] : 1);
}

void count_sums_read(struct count_sums *sums, int64_t row, int ranks, double *values, size_t width)
{
    _Atomic double *cells = cells_of(sums, row, width);
    const double added = cells ? cells[width] : 0;
    for (size_t i = 0; i < width; i++)
        values[i] = cells && added == ranks ? cells[i] : NAN;
}

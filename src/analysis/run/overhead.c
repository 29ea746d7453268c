#include "analysis/run/overhead.h"

#include <stdlib.h>

bool overhead_load(struct overhead *overhead, struct result_reader *reader)
{
    size_t count = 0;
    struct overhead_row *rows = result_reader_load(reader, &overhead_table, &count);
    if (!rows)
        return false;
    *overhead = (struct overhead){.open_s = NAN, .in_rank_s = NAN, .helpers_s = NAN};
    for (const struct overhead_row *row = rows; row < rows + count; row++) {
        overhead->open_s = fmax(overhead->open_s, row->open_s);
        overhead->in_rank_s = fmax(overhead->in_rank_s, row->in_rank_s);
        overhead->helpers_s = add_measured(overhead->helpers_s, row->helpers_s / (double)count);
    }
    free(rows);
    return true;
}

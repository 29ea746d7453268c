#include "agent/attribution/call_path_uses.h"

#include <stdlib.h>

static struct code_use use_of(const struct call_path_uses *uses, uint32_t path)
{
    return uses->of_path[path].cpu_time_s > 0 ? uses->of_path[path]
                                              : (struct code_use){.energy_j = {NAN, NAN, NAN, NAN}};
}

void call_path_uses_add(struct call_path_uses *uses, uint32_t path, const struct code_use *use)
{
    uses->of_path[path] = use_of(uses, path);
    code_use_add(&uses->of_path[path], use);
}

void call_path_uses_list(const struct call_path_uses *uses, const struct call_paths *paths, struct table_sums *sums)
{
    /* Paths that are added from here on wait for the next round. A path's callers all have lower indexes. */
    const size_t most = min_size(paths->count, MAX_CALL_PATHS);
    struct call_path_row *rows = most > 0 ? calloc(most, sizeof *rows) : NULL;
    if (!rows)
        return;
    size_t count = 0;
    for (size_t slot = 0; slot < COUNT_OF(paths->slots) && count < most; slot++) {
        const uint32_t index = paths->slots[slot];
        if (index == 0 || index > most)
            continue;
        const struct call_path *path = &paths->list[index];
        rows[count++] = (struct call_path_row){.key = path->key,
                                               .parent_key = path->parent_key,
                                               .module_key = path->frame.module_key,
                                               .offset = path->frame.offset,
                                               .use = use_of(uses, index)};
    }
    qsort(rows, count, sizeof *rows, row_compare_keys);
    row_sums_add_sorted(&sums->call_paths, rows, count);
    free(rows);
}

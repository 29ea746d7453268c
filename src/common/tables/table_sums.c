#include "common/tables/table_sums.h"

void region_energy_add(struct region_energy *sum, const struct region_energy *more)
{
    for (int component = 0; component < COMPONENT_COUNT; component++)
        sum->energy_j[component] = add_measured(sum->energy_j[component], more->energy_j[component]);
    sum->static_j = add_measured(sum->static_j, more->static_j);
}

static void add_region(void *into, const void *from)
{
    struct region_row *sum = into;
    const struct region_row *row = from;
    sum->calls += row->calls;
    sum->threads += row->threads;
    sum->nodes += row->nodes;
    sum->total_time_s += row->total_time_s;
    sum->total_exclusive_time_s += row->total_exclusive_time_s;
    region_energy_add(&sum->inclusive, &row->inclusive);
    region_energy_add(&sum->exclusive, &row->exclusive);
    sum->least_node_j = fmin(sum->least_node_j, row->least_node_j);
    sum->most_node_j = fmax(sum->most_node_j, row->most_node_j);
}

static void add_meter(void *into, const void *from)
{
    struct region_meter_row *sum = into;
    const struct region_meter_row *row = from;
    sum->energy_j += row->energy_j;
    sum->exclusive_energy_j += row->exclusive_energy_j;
    sum->static_energy_j += row->static_energy_j;
}

static void add_region_ranks(void *into, const void *from)
{
    struct region_ranks_row *sum = into;
    const struct region_ranks_row *row = from;
    sum->total_s += row->total_s;
    if (row->most_s > sum->most_s) {
        sum->most_s = row->most_s;
        sum->most_rank = row->most_rank;
    }
}

static void add_site(void *into, const void *from)
{
    code_use_add(&((struct site_row *)into)->use, &((const struct site_row *)from)->use);
}

static void add_call_path(void *into, const void *from)
{
    code_use_add(&((struct call_path_row *)into)->use, &((const struct call_path_row *)from)->use);
}

/* A file that differs from node to node has no single set of function names. A size of -1 says so. */
static void add_module(void *into, const void *from)
{
    struct module_row *sum = into;
    if (sum->size != ((const struct module_row *)from)->size)
        sum->size = -1;
}

void table_sums_init(struct table_sums *sums)
{
    sums->paths = sums->regions = (struct row_sums){.row_size = sizeof(struct region_row), .add = add_region};
    sums->meters = (struct row_sums){.row_size = sizeof(struct region_meter_row), .add = add_meter};
    sums->region_ranks = (struct row_sums){.row_size = sizeof(struct region_ranks_row), .add = add_region_ranks};
    sums->sites = (struct row_sums){.row_size = sizeof(struct site_row), .add = add_site};
    sums->modules = (struct row_sums){.row_size = sizeof(struct module_row), .add = add_module};
    sums->call_paths = (struct row_sums){.row_size = sizeof(struct call_path_row), .add = add_call_path};
}

static struct row_sums *sums_of(struct table_sums *sums, enum table_id table)
{
    struct row_sums *const all[TABLE_COUNT] = {[TABLE_PATHS] = &sums->paths,
                                               [TABLE_REGIONS] = &sums->regions,
                                               [TABLE_REGION_METERS] = &sums->meters,
                                               [TABLE_SITES] = &sums->sites,
                                               [TABLE_MODULES] = &sums->modules,
                                               [TABLE_CALL_PATHS] = &sums->call_paths,
                                               [TABLE_REGION_RANKS] = &sums->region_ranks};
    return all[table];
}

void table_sums_clear(struct table_sums *sums)
{
    FOR_EACH_SUMMED_TABLE (table)
        row_sums_clear(sums_of(sums, table));
}

void table_sums_add(struct table_sums *sums, const struct piece *piece)
{
    struct row_sums *table = sums_of(sums, piece->head.table);
    row_sums_add_sorted(table, piece->rows, piece->head.count);
    table->lost |= piece->head.lacks_rows;
}

struct piece table_sums_piece(struct table_sums *sums, enum table_id table)
{
    const struct row_sums *rows = sums_of(sums, table);
    struct piece piece = piece_of(table, 0, rows->rows, rows->count);
    piece.head.lacks_rows = rows->lost;
    return piece;
}

static void finish_call_paths(struct table_sums *sums, int nodes)
{
    for (size_t i = 0; i < sums->call_paths.count; i++) {
        struct call_path_row *path = (struct call_path_row *)sums->call_paths.rows + i;
        path->parent = row_sums_row_number(&sums->call_paths, path->parent_key);
        if (path->parent < 0)
            path->parent = path->parent_key == 0 ? NO_CALLER : LOST_CALLER;
        path->module = row_sums_row_number(&sums->modules, path->module_key);
        path->function = path->source_line = -1;
        path->use.time_s /= nodes;
    }
}

void table_sums_finish(struct table_sums *sums, int nodes)
{
    struct region_row *paths = (struct region_row *)sums->paths.rows,
                      *regions = (struct region_row *)sums->regions.rows;
    struct region_meter_row *meters = (struct region_meter_row *)sums->meters.rows;
    struct site_row *sites = (struct site_row *)sums->sites.rows;
    for (size_t i = 0; i < sums->paths.count; i++) {
        paths[i].parent = paths[i].key == 0 ? -1 : row_sums_row_number(&sums->paths, paths[i].parent_key);
        paths[i].region = row_sums_row_number(&sums->regions, paths[i].region_key);
        paths[i].time_s = paths[i].total_time_s / paths[i].threads;
    }
    for (size_t i = 0; i < sums->regions.count; i++)
        regions[i].time_s = regions[i].total_time_s / regions[i].threads;
    for (size_t i = 0; i < sums->meters.count; i++)
        meters[i].region = row_sums_row_number(&sums->regions, meters[i].region_key);
    for (size_t i = 0; i < sums->region_ranks.count; i++) {
        struct region_ranks_row *row = (struct region_ranks_row *)sums->region_ranks.rows + i;
        row->region = row_sums_row_number(&sums->regions, row->key);
    }
    for (size_t i = 0; i < sums->sites.count; i++) {
        sites[i].module = row_sums_row_number(&sums->modules, sites[i].module_key);
        sites[i].function = -1;
        sites[i].use.time_s /= nodes;
    }
    finish_call_paths(sums, nodes);
}

/* The tables that are added up over threads, ranks and nodes: regions and sampled functions. */
#ifndef COMMON_TABLES_TABLE_SUMS_H
#define COMMON_TABLES_TABLE_SUMS_H

#include "common/tables/piece.h"
#include "common/tables/row_sums.h"

struct table_sums {
    struct row_sums paths, regions; /* of struct region_row; the first path is outside any region */
    struct row_sums meters;         /* of struct region_meter_row */
    struct row_sums region_ranks;
    struct row_sums sites, modules, call_paths;
};

void table_sums_init(struct table_sums *sums);

/* Frees the rows, and leaves the sums ready for use. */
void table_sums_clear(struct table_sums *sums);

/* Adds a piece of a summed table (table_is_summed). */
void table_sums_add(struct table_sums *sums, const struct piece *piece);

/* Returns all rows of a summed table as a piece, which is valid until the sums change. */
struct piece table_sums_piece(struct table_sums *sums, enum table_id table);

void region_energy_add(struct region_energy *sum, const struct region_energy *more);

/* Makes the sums of a whole job ready for the file: keys become row numbers, and times become means. */
void table_sums_finish(struct table_sums *sums, int nodes);

#endif

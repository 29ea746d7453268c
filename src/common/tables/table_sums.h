/* The tables that are added up over threads, ranks and nodes: regions and sampled functions. */
#ifndef COMMON_TABLES_TABLE_SUMS_H
#define COMMON_TABLES_TABLE_SUMS_H

#include "common/tables/piece.h"
#include "common/tables/row_sums.h"

struct table_sums {
    struct row_sums paths, regions; /* of struct region_row; the first path is outside any region */
    struct row_sums meters;         /* of struct region_meter_row */
    struct row_sums sites, modules;
};

void table_sums_init(struct table_sums *sums);
void table_sums_clear(struct table_sums *sums);

/* The table is one that is summed. */
void table_sums_add(struct table_sums *sums, const struct piece *piece);
struct piece table_sums_piece(struct table_sums *sums, enum table_id table);

void region_energy_add(struct region_energy *sum, const struct region_energy *more);

/* Makes the sums of a whole job ready for the file: keys become row numbers, and times become means. */
void table_sums_finish(struct table_sums *sums, int nodes);

#endif

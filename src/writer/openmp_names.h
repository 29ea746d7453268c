/* Gives OpenMP's parallel regions the names of their functions and source lines. */
#ifndef WRITER_OPENMP_NAMES_H
#define WRITER_OPENMP_NAMES_H

#include "common/tables/table_sums.h"

/* Renames the regions and paths that are named by an address (see annotation_names.h). It reads the program's files,
 * and gives up after 2 s. A region whose name was not found keeps its address. */
void openmp_names_look_up(struct table_sums *sums);

#endif

#include "library/mpi/gather.h"

#include <stdlib.h>

static bool root_has(const void *memory, MPI_Comm monitors)
{
    int has = memory != NULL;
    PMPI_Bcast(&has, 1, MPI_INT, 0, monitors);
    return memory || has;
}

struct rows gather_rows(const struct topology *topology, const struct table *table, const void *own, size_t count)
{
    struct rows rows = {.table = table};
    const bool root = topology->rank == 0;
    int own_count = (int)count, nodes = topology->nodes;
    int *counts = root ? calloc(2 * (size_t)nodes, sizeof *counts) : NULL;
    if (!root_has(counts, topology->monitors))
        return rows;
    PMPI_Gather(&own_count, 1, MPI_INT, counts, 1, MPI_INT, 0, topology->monitors);
    int *starts = counts ? counts + nodes : NULL, total = 0;
    for (int node = 0; counts && node < nodes; total += counts[node++])
        starts[node] = total;
    void *all = root ? calloc((size_t)total + 1, table->row_size) : NULL;
    if (root_has(all, topology->monitors)) {
        MPI_Datatype row_type;
        PMPI_Type_contiguous((int)table->row_size, MPI_BYTE, &row_type);
        PMPI_Type_commit(&row_type);
        PMPI_Gatherv(own, own_count, row_type, all, counts, starts, row_type, 0, topology->monitors);
        PMPI_Type_free(&row_type);
        rows = (struct rows){table, 0, (uint64_t)total, all, NULL};
    }
    free(counts);
    return rows;
}

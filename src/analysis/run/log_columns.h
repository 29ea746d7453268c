/* Finds the columns of a log of pm_mpi_lib from the names in its header. Each release had other names, in another
 * order. */
#ifndef ANALYSIS_RUN_LOG_COLUMNS_H
#define ANALYSIS_RUN_LOG_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>

/* In the order of a binary log. Powers and energies are of the node, the CPUs and the memory. */
enum log_field {
    LOG_RANK,
    LOG_TIME,
    LOG_STEP,
    LOG_SUBSTEP,
    LOG_POWERS,
    LOG_COMPONENTS = 3,
    LOG_ENERGIES = LOG_POWERS + LOG_COMPONENTS,
    LOG_TEMPERATURES = LOG_ENERGIES + LOG_COMPONENTS,
    LOG_FIELDS = LOG_TEMPERATURES + 2
};

struct log_columns {
    enum log_field fields[LOG_FIELDS]; /* what each column holds */
    size_t count;
    bool has_ranks; /* each row is one node's counters, and not the job's total */
};

/* False unless the text names a time, a step and a node's energy, and nothing twice. Any separators will do. */
bool log_columns_parse(struct log_columns *columns, const char *header);

#endif

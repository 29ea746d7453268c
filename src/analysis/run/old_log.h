/* Reads a log of pm_mpi_lib as the tables that pm_mpi would have written. */
#ifndef ANALYSIS_RUN_OLD_LOG_H
#define ANALYSIS_RUN_OLD_LOG_H

#include "common/store/result_reader.h"

/* The caller closes the reader. NULL, with the cause in `problem`, if the log can't be read. */
struct result_reader *old_log_open(const char *path, char *problem, size_t size);

static inline bool is_old_log(const struct run_attributes *attributes)
{
    return attributes->format_version == 0;
}

#endif

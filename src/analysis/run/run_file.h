/* Opens whatever a user may name as a run. */
#ifndef ANALYSIS_RUN_RUN_FILE_H
#define ANALYSIS_RUN_RUN_FILE_H

#include "common/store/reader.h"

/* A result file, a log of pm_mpi_lib, or a folder of parts. A launched job that was killed, or is still running, has
 * parts that are newer than its file. What is read is then their join, and neither they nor the file change. NULL, with
 * the cause in `problem`, if it can't be read. */
struct reader *run_file_open(const char *path, char *problem, size_t size);

#endif

/* Opens whatever a user may name as a run. */
#ifndef ANALYSIS_RUN_RUN_FILE_H
#define ANALYSIS_RUN_RUN_FILE_H

#include "common/store/result_reader.h"

/* `path` is a result file, a log of pm_mpi_lib, or a folder of parts. A launched job that was killed, or is still
 * running, has parts that are newer than its file. The reader then reads a temporary join of the parts, and neither the
 * parts nor the file change. The caller closes the reader. NULL, with the cause in `problem`, if nothing can be read.
 * Not thread-safe. */
struct result_reader *run_file_open(const char *path, char *problem, size_t size);

/* The same, but a text file is never read as a log. */
struct result_reader *run_file_open_hdf5(const char *path, char *problem, size_t size);

/* The last row of /records, found with few reads. In a killed run it may be a little earlier. Blank if there is none.
 */
struct record run_file_last_record(struct result_reader *reader);

#endif

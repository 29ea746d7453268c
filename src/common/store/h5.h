/* The schema in HDF5's terms, for writing and reading result files. */
#ifndef COMMON_STORE_H5_H
#define COMMON_STORE_H5_H

#include "common/tables/schema.h"

#include <hdf5.h>

/* Turns off HDF5's version check. `pm-mpi run` keeps the program's LD_PRELOAD, and the check would abort if that names
 * another release of HDF5. The calls that we make are the same in all releases from 1.10 on. */
#undef H5CHECK
#define H5CHECK

/* The version of the HDF5 that is loaded, such as 11008 for 1.10.8. */
unsigned h5_loaded_version(void);

/* Unsets the variables by which a user tunes HDF5 for the application's own files. Call it before HDF5's first call. */
void h5_ignore_environment(void);

/* These return a datatype or a file access list, which the caller closes with h5_close. */
hid_t h5_column_type(const struct column *column);
hid_t h5_attribute_type(const struct column *column); /* text has variable length, which h5py reads as str */
hid_t h5_row_type(const struct table *table);
hid_t h5_file_access(void);

/* Describes those columns of a stored table that are numbers or text. The result points to `name`, and is one block for
 * the caller to free. Returns NULL if there are no such columns, or memory runs out. */
struct table *h5_describe(hid_t dataset, const char *name);

/* Returns the number of rows, or 0 for anything but a one-dimensional dataset. */
uint64_t h5_length(hid_t dataset);

/* The rows in one chunk of a table, or 0 if it has no chunks. */
uint64_t h5_chunk_rows(hid_t dataset);

/* These write or read rows [first, first + count) of a dataset, whose type in memory is `type`. False on failure. */
bool h5_write_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, const void *rows);
bool h5_read_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, void *rows);

/* Closes an id of any kind. A negative id, from a call that failed, is ignored. */
void h5_close(hid_t id);

#endif

/* The schema in HDF5's terms, for the writer and the reader. */
#ifndef COMMON_STORE_H5_H
#define COMMON_STORE_H5_H

#include "common/tables/schema.h"

#include <hdf5.h>

/* `pm-mpi run` keeps the program's LD_PRELOAD, and this check would abort if that names another release of HDF5. The
 * calls that we make are the same in all from 1.10 on. */
#undef H5CHECK
#define H5CHECK

/* 11008 for 1.10.8. */
unsigned h5_loaded_version(void);

/* Before HDF5's first call. What the user has set for the application's files must not apply to ours. */
void h5_ignore_environment(void);

/* The caller closes these. */
hid_t h5_column_type(const struct column *column);
hid_t h5_attribute_type(const struct column *column); /* text has variable length, which h5py reads as str */
hid_t h5_row_type(const struct table *table);
hid_t h5_file_access(void);

/* The columns of a stored table that are numbers or text, in one block for the caller to free. NULL if it has none. */
struct table *h5_describe(hid_t dataset, const char *name);

/* 0 for anything but a one-dimensional dataset. */
uint64_t h5_length(hid_t dataset);

/* Writes or reads rows [first, first + count) of a dataset. */
bool h5_write_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, const void *rows);
bool h5_read_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, void *rows);

/* Closes an id of any kind; a failed one is passed over. */
void h5_close(hid_t id);

#endif

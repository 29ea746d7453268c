/* Reads a result file. Columns are matched by name, and those that the file lacks read as blank (table_blank_row). */
#ifndef COMMON_STORE_RESULT_READER_H
#define COMMON_STORE_RESULT_READER_H

#include "common/tables/schema.h"

struct result_reader;

/* Opens a file, which the caller closes. Returns NULL, with the cause in `problem`, if it is not a result that this
 * version can read. */
struct result_reader *result_reader_open(const char *path, char *problem, size_t size);

/* The path of the file that was opened last, until it is closed; otherwise NULL. A signal handler may call this. */
const char *result_reader_path_in_use(void);

/* Makes result_reader_open refuse some files as damaged. Each path in the text lies between line ends, and the text
 * must stay valid. */
void result_reader_refuse(const char *paths);

/* Whether the path names a readable file that starts with HDF5's signature. */
bool result_reader_is_hdf5(const char *path);

/* Whether the path names a readable file that is not empty, and does not start with HDF5's signature. */
bool result_reader_is_other_format(const char *path);

/* Makes a result of two tables in memory, with no file. It takes ownership of their `data`, unless it returns NULL for
 * lack of memory. */
struct result_reader *result_reader_of_rows(const struct run_attributes *attributes, struct rows records,
                                            struct rows nodes);

/* Accepts NULL. */
void result_reader_close(struct result_reader *reader);

const struct run_attributes *result_reader_attributes(const struct result_reader *reader);

/* The status with which the program exited, or UNKNOWN_EXIT_STATUS. */
int result_reader_exit_status(const struct result_reader *reader);

/* Returns the number of rows, or 0 if the file has no such table. */
uint64_t result_reader_count(struct result_reader *reader, const struct table *table);

/* Reads rows [first, first + count). Returns false if the table lacks them, or can't be read. */
bool result_reader_read(struct result_reader *reader, const struct table *table, uint64_t first, uint64_t count,
                        void *rows);

/* Passes the table to `take` a block at a time, until `take` returns false. Returns false only if the table can't be
 * read. A missing table counts as empty. */
bool result_reader_scan(struct result_reader *reader, const struct table *table,
                        bool (*take)(const void *rows, size_t count, void *context), void *context);

/* Describes a table with the columns that the file gives it. The caller frees the result, which may point to `name`.
 * Returns NULL if there is no such table. */
struct table *result_reader_describe(struct result_reader *reader, const char *name);

/* Writes the names of the tables, as in "nodes, records". */
void result_reader_list_tables(struct result_reader *reader, char *list, size_t size);

/* Returns the whole table, with room for one more row, for the caller to free. An empty or missing table gives a *count
 * of 0. Returns NULL if the table is damaged, is over 4 GB, or does not fit in memory. */
void *result_reader_load(struct result_reader *reader, const struct table *table, size_t *count);

#endif

/* Reads a result file. Columns are matched by name, and those that the file lacks read as blank. */
#ifndef COMMON_STORE_READER_H
#define COMMON_STORE_READER_H

#include "common/tables/schema.h"

struct reader;

/* NULL, with the cause in `problem`, if it is not a result that this version can read. */
struct reader *reader_open(const char *path, char *problem, size_t size);
bool reader_is_hdf5(const char *path);

/* Whether the file has something in it, and does not start as HDF5's do. */
bool reader_is_other_format(const char *path);

/* Serves two tables from memory, and takes their data over unless it fails. */
struct reader *reader_of_rows(const struct run_attributes *attributes, struct rows records, struct rows nodes);

void reader_close(struct reader *reader);

const struct run_attributes *reader_attributes(const struct reader *reader);

/* 0 if the file has no such table. */
uint64_t reader_count(struct reader *reader, const struct table *table);

bool reader_read(struct reader *reader, const struct table *table, uint64_t first, uint64_t count, void *rows);

/* Hands over the table a block at a time, until `take` returns false. False if it can't be read. */
bool reader_scan(struct reader *reader, const struct table *table,
                 bool (*take)(const void *rows, size_t count, void *context), void *context);

/* A table with the columns that the file gives it, for the caller to free. NULL if there is no such table. */
struct table *reader_describe(struct reader *reader, const char *name);

/* "nodes, records, ..." */
void reader_list_tables(struct reader *reader, char *list, size_t size);

/* The whole table, and room for a row more, for the caller to free. NULL if it is damaged or absurdly long; an empty
 * one is not NULL. */
void *reader_load(struct reader *reader, const struct table *table, size_t *count);

#endif

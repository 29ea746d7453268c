/* Reads a result file. Columns are matched by name, and those that the file lacks read as blank. */
#ifndef STORE_READER_H
#define STORE_READER_H

#include "store/schema.h"

struct reader;

/* NULL, with the cause in `problem`, if it is not a result that this version can read. */
struct reader *reader_open(const char *path, char *problem, size_t size);
void reader_close(struct reader *reader);

const struct run_attributes *reader_attributes(const struct reader *reader);

/* 0 if the file has no such table. */
uint64_t reader_count(struct reader *reader, const struct table *table);

bool reader_read(struct reader *reader, const struct table *table, uint64_t first, uint64_t count, void *rows);

/* The whole table, for the caller to free. NULL if it is damaged or absurdly long; an empty one is not NULL. */
void *reader_load(struct reader *reader, const struct table *table, size_t *count);

#endif

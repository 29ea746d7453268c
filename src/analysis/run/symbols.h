/* The names of the functions in a program or library, through libdw. */
#ifndef ANALYSIS_RUN_SYMBOLS_H
#define ANALYSIS_RUN_SYMBOLS_H

#include "common/tables/schema.h"

struct symbols;

/* NULL, with words that follow the file's name, if it is not the file that the run used or can't be read. */
struct symbols *symbols_open(const struct module_row *module, const char **problem);
void symbols_close(struct symbols *symbols);

/* The symbol that holds an offset in the file, or NULL. */
const char *symbols_find(const struct symbols *symbols, int64_t offset);

/* As the source has it. The copies and pieces that a compiler makes of a function all get its name. */
void symbol_make_readable(const char *symbol, char *name, size_t size);

#endif

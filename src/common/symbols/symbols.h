/* The names of the functions in a program or library, and their source lines, through libdw. */
#ifndef COMMON_SYMBOLS_SYMBOLS_H
#define COMMON_SYMBOLS_SYMBOLS_H

#include "common/tables/schema.h"

struct symbols;

/* The caller closes the result. NULL if the file is not the one that the run used, or can't be read. `problem` is then
 * a static phrase to follow the file's name, such as "is not there". */
struct symbols *symbols_open(const struct module_row *module, const char **problem);
void symbols_close(struct symbols *symbols);

/* The function's symbol at an offset in the file, or NULL. The name lasts until symbols_close. */
const char *symbols_find(const struct symbols *symbols, int64_t offset);

/* The source file of the instruction at an offset, or NULL if there is no debug information for it. The name lasts
 * until symbols_close. */
const char *symbols_find_line(struct symbols *symbols, int64_t offset, int *line);

/* Writes a symbol's name as the source code has it. The clones and fragments that a compiler makes of a function all
 * get the function's name. */
void symbol_make_readable(const char *symbol, char *name, size_t size);

#endif

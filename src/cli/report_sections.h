/* The tables of the text report that say which phase or region used the energy, and what they share with the rest. */
#ifndef CLI_REPORT_SECTIONS_H
#define CLI_REPORT_SECTIONS_H

#include "analysis/result.h"
#include "cli/grid.h"

enum { SHORT_LIST = 16 };

/* Prints the grid under a title unless it has no rows, and frees it. */
void print_section(const struct result *result, const char *title, struct grid *grid);

void print_phases(const struct result *result, bool all);
void print_regions(const struct result *result, bool all);
void print_functions(const struct result *result, bool all);

#endif

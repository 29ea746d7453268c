/* The tables of the report that say which phase or region used the energy, and what they share with the rest. */
#ifndef CLI_REPORT_REPORT_SECTIONS_H
#define CLI_REPORT_REPORT_SECTIONS_H

#include "analysis/run/result.h"
#include "cli/shared/page.h"

enum { SHORT_LIST = 16 };

/* Shows the grid under a title unless it has no rows, and frees it. */
void show_section(struct page *page, const struct result *result, const char *title, struct grid *grid);

void show_phases(struct page *page, const struct result *result);
void show_regions(struct page *page, const struct result *result);
void show_functions(struct page *page, const struct result *result);

#endif

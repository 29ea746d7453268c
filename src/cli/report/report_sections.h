/* The report's tables of substeps and regions, each with its cautions and its bar chart. */
#ifndef CLI_REPORT_REPORT_SECTIONS_H
#define CLI_REPORT_REPORT_SECTIONS_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"

/* The rows of a table or the bars of a chart, where a list is cut short. */
enum { SHORT_LIST = 16 };

/* As document_table, but the title also says if the run's energy is estimated. Frees the table. Returns whether it had
 * any rows. */
bool print_section(struct document *doc, const struct result *result, const char *title, struct text_table *table);

/* Each prints nothing if the run has no such phases. */
void print_substeps(struct document *doc, const struct result *result);
void print_regions(struct document *doc, const struct result *result);

#endif

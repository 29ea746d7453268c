/* The lines that follow a run's total: how far to trust it, and where it went. */
#ifndef CLI_REPORT_REPORT_OVERVIEW_H
#define CLI_REPORT_REPORT_OVERVIEW_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"

/* The run must have energy. */
void print_overview(struct document *doc, const struct result *result);

#endif
